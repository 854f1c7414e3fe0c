name: ember-agent
description: Scan a repository for attacks on coding agents, or guard an agent's job
branding:
  icon: shield
  color: orange

inputs:
  command:
    description: An agent's command line, which is run under `ember-agent run`. With none, `path` is scanned.
    default: ""
  path:
    description: The folder to scan, or to run the agent in.
    default: .
  mode:
    description: For `command`, one of observe, warn and block.
    default: warn
  sarif-file:
    description: Where a scan writes its SARIF log.
    default: ember-agent.sarif
  binary:
    description: An ember-agent that is already installed. With none, it is built from this action's source.
    default: ""

runs:
  using: composite
  steps:
    - name: Build ember-agent
      if: inputs.binary == ''
      shell: bash
      # Not in the workspace, whose own Cargo settings and toolchain file would apply.
      working-directory: ${{ github.action_path }}
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path crates/ember-agent --root "$RUNNER_TEMP/ember-agent"
    - name: Run ember-agent
      shell: bash
      env:
        EMBER_BINARY: ${{ inputs.binary || format('{0}/ember-agent/bin/ember-agent', runner.temp) }}
        EMBER_COMMAND: ${{ inputs.command }}
        EMBER_PATH: ${{ inputs.path }}
        EMBER_MODE: ${{ inputs.mode }}
        EMBER_SARIF_FILE: ${{ inputs.sarif-file }}
      run: bash "$GITHUB_ACTION_PATH/scripts/github-action"
