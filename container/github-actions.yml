# Copy to .github/workflows/ in your API's repository, and set the repository variable
# RESTEST_REPOSITORY to the git address of restest.
name: API test
on: [pull_request]

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  restest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - name: Install restest
        run: cargo install --locked --git "$REPOSITORY" restest-rs
        env:
          REPOSITORY: ${{ vars.RESTEST_REPOSITORY }}
      - name: Start the API
        run: docker compose up --detach
      - name: Test it
        run: >
          restest run openapi.yaml --url http://localhost:8080
          --wait-for-api 2m --budget 2m --report junit,sarif,markdown
        env:
          RESTEST_AUTH: ${{ secrets.API_TEST_KEY }}
      - name: Show the summary
        if: always() && hashFiles('restest-out/report.md') != ''
        run: cat restest-out/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: github/codeql-action/upload-sarif@v4
        if: always() && hashFiles('restest-out/report.sarif') != ''
        with:
          sarif_file: restest-out/report.sarif
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: restest
          path: |
            restest-out
            !restest-out/ledger.jsonl
