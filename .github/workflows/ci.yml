name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.12
            3.11
      - run: bash .ci/run
  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with:
          # The action makes this environment before it starts the adapter.
          command: .venv/lean-py3.12/bin/python conformance/shardcheck/peers/launch.py reference
          strict: "true"
