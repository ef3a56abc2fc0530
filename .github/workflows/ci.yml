name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: cargo fmt --check && cargo clippy --locked --all-targets -- -D warnings

      - if: runner.os == 'Linux'
        run: scripts/test

      # These two have no software driver, and the tests of sites and of descendants are written for Linux.
      - if: runner.os == 'macOS'
        run: |
          brew install spirv-tools spirv-cross glslang
          cargo test --locked --no-fail-fast --lib
          cargo test --locked --no-fail-fast --test integration -- input:: library:: reducing:: stored::

      - if: runner.os == 'Windows'
        id: msys2
        uses: msys2/setup-msys2@v2
        with:
          msystem: MINGW64
          install: mingw-w64-x86_64-gcc mingw-w64-x86_64-glslang mingw-w64-x86_64-python mingw-w64-x86_64-spirv-cross mingw-w64-x86_64-spirv-tools
      - if: runner.os == 'Windows'
        env:
          MSYS2: ${{ steps.msys2.outputs.msys2-location }}
        run: |
          PATH=$PATH:$(cygpath "$MSYS2")/mingw64/bin
          cargo test --locked --no-fail-fast --tests -- --skip lavapipe --skip drivers:: --skip evaluator:: --skip of_a_driver

  binary:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    strategy:
      matrix:
        include:
          # An older system, so that the binary also runs with its C library.
          - { os: ubuntu-22.04, name: linux-x86_64, program: spirv-shrink }
          # With its C runtime inside, it needs no redistributable.
          - { os: windows-2025, name: windows-x86_64, program: spirv-shrink.exe, flags: -C target-feature=+crt-static }
          - { os: macos-15, name: macos-aarch64, program: spirv-shrink }
    runs-on: ${{ matrix.os }}
    env:
      ARCHIVE: spirv-shrink-${{ github.ref_name }}-${{ matrix.name }}.tar.gz
      PROGRAM: ${{ matrix.program }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v4
      - run: |
          cargo build --locked --release
          tar -czf "$ARCHIVE" LICENSE README.md docs -C target/release "$PROGRAM"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: ${{ env.ARCHIVE }}

  release:
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes 'See CHANGELOG.md.' ./*.tar.gz
