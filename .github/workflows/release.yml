# Builds planloom for Linux and macOS when a version's tag is pushed, and publishes the archives.
# This workflow has never run. It has only been linted, with actionlint.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # Each is built on its own kind of machine, since the binary prints its manual page and completions.
        # The older Ubuntu keeps the glibc that it needs low.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable build --release --locked --target "$TARGET"
      - name: Pack
        run: |
          binary=target/$TARGET/release/planloom
          version=${GITHUB_REF_NAME#v}
          if [[ $("$binary" --version) != "planloom $version" || ! -d tests/compat/$version ]]; then
            echo "::error::Set the version to $version in Cargo.toml, and record it: see docs/compatibility.md"
            exit 1
          fi
          name=planloom-$version-$TARGET
          mkdir -p "dist/$name/completions"
          cp "$binary" README.md LICENSE-APACHE LICENSE-MIT "dist/$name"
          cd "dist/$name"
          ./planloom man > planloom.1
          ./planloom completions bash > completions/planloom.bash
          ./planloom completions zsh > completions/_planloom
          ./planloom completions fish > completions/planloom.fish
          shasum -a 256 planloom planloom.1 README.md LICENSE-* completions/* > SHA256SUMS
          COPYFILE_DISABLE=1 tar -C .. -czf "../$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          flags=(--verify-tag --generate-notes)
          if [[ $GITHUB_REF_NAME == *-* ]]; then flags+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" ./*.tar.gz SHA256SUMS
