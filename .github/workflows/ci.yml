name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/symdistill/target
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock') }}
      - run: .ci/run
        env:
          # PyTorch's CPU build, which is a twentieth of the size.
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
