"""`shardcheck schema`."""

import click

from shardcheck.schemas import SCHEMAS, schema_text


@click.command("schema")
@click.argument("name", type=click.Choice(SCHEMAS))
def command(name: str) -> None:
    """Print the JSON Schema of a case, a protocol message or the report."""
    click.echo(schema_text(name), nl=False)
