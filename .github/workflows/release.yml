name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, flags: -C target-feature=+crt-static}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, flags: -C target-feature=+crt-static}
          - {runner: macos-latest, target: aarch64-apple-darwin, flags: ""}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo build --release --locked --target "$TARGET"
      - name: Check that the tag is the version
        run: test "$("target/$TARGET/release/restest" version | head -n 1)" = "restest-rs ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          name=restest-$GITHUB_REF_NAME-$TARGET
          mkdir "$name"
          cp -R "target/$TARGET/release/restest" README.md CHANGELOG.md LICENSE docs schemas "$name"
          tar -czf "$name.tar.gz" "$name"
      - run: pipx run maturin build --release --target "$TARGET" --out .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            *.tar.gz
            *.whl

  publish:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - name: Build and push the image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          docker build --file container/Dockerfile --tag "$image:${GITHUB_REF_NAME#v}" --tag "$image:latest" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker push --all-tags "$image"
      - uses: actions/download-artifact@v4
        with:
          path: archives
          merge-multiple: true
      - name: Publish the archives
        working-directory: archives
        run: |
          sha256sum -- *.tar.gz *.whl > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
