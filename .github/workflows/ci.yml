name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - name: Install what the actions need
        run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: brew install meson ninja pkgconf json-c cmocka
      - run: meson setup build -Djson=enabled -Dtests=enabled -Dtools=disabled
      - run: meson test -C build --no-suite slow --print-errorlogs

  msvc:
    runs-on: windows-2022
    timeout-minutes: 30
    strategy:
      matrix:
        library: [static, shared]
    defaults:
      run:
        shell: cmd
    steps:
      - uses: actions/checkout@v4
      - run: python -m pip install meson ninja
      - run: >-
          meson setup build --vsenv --prefix=%CD%\installed -Dauto_features=disabled
          -Ddefault_library=${{ matrix.library }}
      - name: The golden vectors
        run: meson test -C build --print-errorlogs
      - run: meson install -C build
      - run: cmake -S tests\consumers\cmake -B consumer -DCMAKE_PREFIX_PATH=%CD%\installed
      - run: cmake --build consumer --config Release
      - name: A program that finds the library through CMake
        run: |
          set PATH=%CD%\installed\bin;%PATH%
          consumer\Release\consumer.exe
