name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Copy the licences, since Windows checks links out as text
        run: rm python/LICENSE-APACHE python/LICENSE-MIT && cp LICENSE-APACHE LICENSE-MIT python
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          manylinux: auto
          args: --release --locked --manifest-path python/Cargo.toml --out wheels
      - name: Try the wheel
        run: |
          pip install wheels/*.whl
          symdistill --version | grep -Fx "symdistill ${GITHUB_REF_NAME#v}"
          symdistill fit examples/data/planets.csv --target period --rounds 3
      - name: Build the command
        env:
          NAME: symdistill-${{ github.ref_name }}-${{ matrix.target }}
        run: |
          cargo install --locked --path symdistill --target-dir "$RUNNER_TEMP/target" --root "$NAME" --no-track
          cp README.md python/LICENSE-* "$NAME"
          mkdir dist
          tar -czf "dist/$NAME.tar.gz" "$NAME"
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          command: sdist
          args: --manifest-path python/Cargo.toml --out dist
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
