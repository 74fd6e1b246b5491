name: shardcheck
description: Check a Zarr implementation's sharding_indexed codec against the conformance corpus.
inputs:
  command:
    description: The adapter's command. It is split into words and run with no shell.
    required: true
  known-failures:
    description: A file that lists the failures to expect.
    default: ""
  as-of:
    description: Leave out the cases that are newer than this version of the corpus.
    default: ""
  without:
    description: Leave out the cases that have any of these tags. Put spaces or commas between tags.
    default: ""
  timeout:
    description: How many seconds the adapter may take to answer one request. The default is 30.
    default: ""
  strict:
    description: With "true", a failure of level `should` also fails the job.
    default: "false"
  reports:
    description: The folder for report.json, report.xml, report.html and report.md.
    default: shardcheck-report
runs:
  using: composite
  steps:
    # An environment of its own leaves the job's Python, which the adapter may need, as it is.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        COMMAND: ${{ inputs.command }}
        KNOWN: ${{ inputs.known-failures }}
        AS_OF: ${{ inputs.as-of }}
        WITHOUT: ${{ inputs.without }}
        TIMEOUT: ${{ inputs.timeout }}
        STRICT: ${{ inputs.strict }}
        REPORTS: ${{ inputs.reports }}
      run: |
        options=(--cmd "$COMMAND" --json "$REPORTS/report.json" --junit "$REPORTS/report.xml")
        options+=(--html "$REPORTS/report.html" --markdown "$REPORTS/report.md")
        if [ -n "$KNOWN" ]; then options+=(--known-failures "$KNOWN"); fi
        if [ -n "$AS_OF" ]; then options+=(--as-of "$AS_OF"); fi
        if [ -n "$TIMEOUT" ]; then options+=(--timeout "$TIMEOUT"); fi
        set -f # A tag may hold a *, which is not a pattern for file names.
        for tag in ${WITHOUT//,/ }; do options+=(--without "$tag"); done
        if [ "$STRICT" = true ]; then options+=(--strict); fi
        status=0
        "$GITHUB_ACTION_PATH/scripts/shardcheck" --lean run "${options[@]}" || status=$?
        if [ -f "$REPORTS/report.md" ]; then cat "$REPORTS/report.md" >> "$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
