# Add to your .gitlab-ci.yml, and set the variable RESTEST_REPOSITORY to the git address of restest.
# GitLab needs a shell in a job's image, which the restest image lacks, so the job installs it.
restest:
  image: rust:1.95
  services:
    - name: $CI_REGISTRY_IMAGE:$CI_COMMIT_SHA
      alias: api
  cache:
    key: restest
    paths: [.tools]
  script:
    - cargo install --locked --root .tools --git "$RESTEST_REPOSITORY" restest-rs
    - .tools/bin/restest run openapi.yaml --url http://api:8080 --wait-for-api 2m --budget 2m --report junit
  artifacts:
    when: always
    paths: [restest-out]
    exclude: [restest-out/ledger.jsonl]
    reports:
      junit: restest-out/junit.xml
