# For the specification's repository, as .github/workflows/sharding.yml.
# Set the repository variable SHARDCHECK_REPOSITORY to where shardcheck is hosted, as owner/name.
name: Sharding conformance
on:
  pull_request:
    paths: ["docs/v3/**", ".shardcheck/**"]
permissions:
  contents: read
jobs:
  clauses:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SHARDCHECK_REPOSITORY }}
          path: shardcheck
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Which rules does this change touch?
        # After review, `shardcheck spec pin . --pins .shardcheck` accepts the new text.
        run: shardcheck/scripts/shardcheck spec check . --pins .shardcheck --markdown check.md
      - name: What does the draft mean for data and implementations?
        if: ${{ !cancelled() }}
        run: |
          shardcheck/scripts/shardcheck run --tag clipped --json peers.json || [ "$?" = 1 ]
          shardcheck/scripts/shardcheck spec diff 1.0 1.1-draft peers.json --markdown diff.md
      - name: Summary
        if: ${{ !cancelled() }}
        run: cat check.md diff.md >> "$GITHUB_STEP_SUMMARY"
