# Four machines, each with its own copy of the API, and one report. Set up as github-actions.yml.
name: API test in shards
on: [pull_request]

permissions:
  contents: read

env:
  REPOSITORY: ${{ vars.RESTEST_REPOSITORY }}

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - run: cargo install --locked --git "$REPOSITORY" restest-rs
      - run: docker compose up --detach
      - name: Test a quarter of the operations
        # The verdict is the merge's.
        continue-on-error: true
        run: >
          restest run openapi.yaml --url http://localhost:8080
          --wait-for-api 2m --budget 2m --shard ${{ matrix.shard }}/${{ strategy.job-total }}
        env:
          RESTEST_AUTH: ${{ secrets.API_TEST_KEY }}
      - uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: restest-out/report.json

  merge:
    needs: shard
    # A job that is skipped counts as passed.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: cargo install --locked --git "$REPOSITORY" restest-rs
      - uses: actions/download-artifact@v6
        with:
          pattern: shard-*
          path: shards
      - run: restest merge shards/* --out restest-out --report markdown
      - if: always() && hashFiles('restest-out/report.md') != ''
        run: cat restest-out/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: restest
          path: restest-out
