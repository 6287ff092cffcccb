name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    name: All checks, on Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - run: sudo bash .ci/run # as root, it installs the compilers and simulators

  tests:
    name: Tests, on ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Arm Linux, runner: ubuntu-24.04-arm, compiler: gcc }
          - { name: macOS, runner: macos-15, compiler: clang }
          - { name: Windows with MinGW, runner: windows-2025, compiler: gcc }
          - { name: Windows with MSVC, runner: windows-2025, compiler: cl }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install --prefer-binary -e ".[test]"
        env:
          CC: ${{ matrix.compiler }}
      - run: python -c "import tinynn; print(tinynn.build_info())"
      - run: python -m pytest -q -rs -n auto
