# Replays each bundle in .github/bundles on a runner of its own. A job fails if
# its verdict differs from the recorded one. Written by: laneward init --ci github
name: Replay lanes

on:
  push:
    paths:
      - .github/bundles/**
      - .github/workflows/laneward.yml
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

# A file's name can hold anything, so expressions reach a shell only through env.
jobs:
  find:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      bundles: ${{ steps.list.outputs.bundles }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          sparse-checkout: .github/bundles

      - name: List the bundles
        id: list
        run: |
          mkdir -p .github/bundles
          bundles=$(find .github/bundles -mindepth 1 -type f ! -name '.*' -printf '%P\0' | sort -z |
            jq --raw-input --slurp --compact-output 'split("\u0000") - [""]')
          if (($(jq length <<<"$bundles") > 256)); then
            echo "::error::A matrix takes 256 jobs at most, and .github/bundles holds more bundles than that."
            exit 1
          fi
          echo "bundles=$bundles" >>"$GITHUB_OUTPUT"

  replay:
    needs: find
    if: needs.find.outputs.bundles != '[]'
    # Its Podman 4.9 runs rootless as it is. That of ubuntu-22.04 is too old.
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        bundle: ${{ fromJSON(needs.find.outputs.bundles) }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0 # a thin bundle takes its base commit from here

      - name: Install Laneward
        env:
          ARCHIVE: ${{ vars.LANEWARD_ARCHIVE }} # from make dist: a URL, or a path in this repository
          SHA256: ${{ vars.LANEWARD_SHA256 }}
        run: |
          read -r archive <<<"${ARCHIVE//$'\r'/}"
          read -r sum _ <<<"${SHA256//$'\r'/}"
          if [[ -z $archive ]] && command -v laneward; then
            exit 0
          elif [[ -z $archive || -z $sum ]]; then
            echo "::error::Set the repository variables LANEWARD_ARCHIVE and LANEWARD_SHA256."
            exit 1
          elif [[ $archive == *://* ]]; then
            curl --fail --silent --show-error --location --retry 3 --output "$RUNNER_TEMP/laneward.tar.gz" --url "$archive"
            archive=$RUNNER_TEMP/laneward.tar.gz
          fi
          found=$(sha256sum <"$archive")
          if [[ ${found%% *} != "${sum,,}" ]]; then
            echo "::error::The archive's checksum is ${found%% *}, which is not LANEWARD_SHA256."
            exit 1
          fi
          mkdir -p "$RUNNER_TEMP/laneward"
          tar --extract --gzip --strip-components=1 --directory="$RUNNER_TEMP/laneward" <"$archive"
          echo "$RUNNER_TEMP/laneward/bin" >>"$GITHUB_PATH"

      - name: Replay
        env:
          BUNDLE: ${{ matrix.bundle }}
        # Add --build to let bundles build their Containerfiles, which runs outside the gate.
        # One stream keeps a lane's output behind the line that turns workflow commands off.
        run: laneward replay ".github/bundles/$BUNDLE" --pull --junit "$RUNNER_TEMP/junit.xml" 2>&1

      - name: Keep the JUnit report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: laneward-junit-${{ strategy.job-index }}
          path: ${{ runner.temp }}/junit.xml
          overwrite: true
