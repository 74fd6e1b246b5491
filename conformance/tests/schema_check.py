"""Checking JSON against the published schemas, with a validator that the product does not use."""

import json
from functools import cache

from jsonschema import Draft202012Validator

from shardcheck.cli.schema import RECORDS
from shardcheck.schemas import schema_text


@cache
def _validator(name):
    return Draft202012Validator(json.loads(schema_text(*RECORDS[name])))


def check_against(name, content, source):
    errors = [error.message[:300] for error in _validator(name).iter_errors(content)]
    assert not errors, (source, errors[:3])
