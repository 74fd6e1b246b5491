# For the specification's repository, as .github/workflows/sharding.yml.
# Before you commit it, replace OWNER below with the account that hosts shardcheck.
# It needs no variables and no secrets, so it also works for pull requests from forks.
name: Sharding conformance
on:
  pull_request:
    paths: ["docs/**"]
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          path: specification
          # The checkout is the merge of the pull request, and its first parent is the base.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          repository: OWNER/shardcheck
          path: shardcheck
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Which requirements does this pull request change?
        # Exit status 1 means that there are changes to review, and 2 that the check broke.
        # Remove the `||` part to make the job fail for every normative change.
        run: |
          shardcheck/scripts/shardcheck spec check specification --base HEAD^1 \
            --markdown "$GITHUB_STEP_SUMMARY" || [ "$?" = 1 ]
      - name: What does the draft mean for stored data and for implementations?
        if: ${{ !cancelled() }}
        run: |
          shardcheck/scripts/shardcheck run --tag clipped --json peers.json || [ "$?" = 1 ]
          shardcheck/scripts/shardcheck spec diff 1.0 1.1-draft peers.json \
            --markdown "$GITHUB_STEP_SUMMARY"
