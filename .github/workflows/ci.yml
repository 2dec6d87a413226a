name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # The minimum Rust version, which is also the one whose rustdoc scripts/api-snapshot reads.
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: .ci/run

  # `check` covers Linux on x86-64. The GPU tests use what each runner has: lavapipe, a virtual Metal device, or WARP.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      GAWKY_SUITE_ONE_IN: "20"
      GAWKY_SUITE_LARGEST: "5000"
    steps:
      # The tests compare text with files in the checkout.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq mesa-vulkan-drivers
      - run: cargo run --release --locked -- devices
      - run: cargo test --release --locked --no-fail-fast

  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --manifest-path python/Cargo.toml --out dist
          manylinux: "2_28"
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
      - name: Run the README's example with the wheel
        run: |
          python -m pip install dist/*.whl
          tr -d '\r' <README.md | awk '/^```/ { inside = ($0 == "```python"); next } inside' >"$RUNNER_TEMP/example.py"
          grep -q gawky "$RUNNER_TEMP/example.py"
          python "$RUNNER_TEMP/example.py"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
          if-no-files-found: error
