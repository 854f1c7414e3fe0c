name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    # Debian has Chromium as an ordinary package. The capabilities are for the loopback-only network namespace.
    container:
      image: rust:1.95-bookworm
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined --security-opt seccomp=unconfined
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup component add clippy rustfmt
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run

  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-15, name: macos-aarch64 }
          - { os: macos-15-intel, name: macos-x86_64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --release --locked
      - run: target/release/ember-agent demo
      - name: Pack
        run: |
          mkdir ember-agent
          cp target/release/ember-agent README.md LICENSE-* ember-agent/
          target/release/ember-agent man > ember-agent/ember-agent.1
          for shell in bash zsh fish; do
            target/release/ember-agent completions "$shell" > "ember-agent/completions.$shell"
          done
          tar -czf ember-agent-${{ matrix.name }}.tar.gz ember-agent
      - uses: actions/upload-artifact@v4
        with:
          name: ember-agent-${{ matrix.name }}
          path: ember-agent-${{ matrix.name }}.tar.gz
