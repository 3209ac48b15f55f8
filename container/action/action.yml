name: restest
description: Tests a running API as a restest.toml says, and posts the summary.
inputs:
  config:
    description: The project file.
    default: restest.toml
  profile:
    description: One of its profiles.
  wheel:
    description: The path or URL of a wheel of restest. Without one, restest is built, which takes minutes.
runs:
  using: composite
  steps:
    - run: '"$GITHUB_ACTION_PATH/run"'
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        PROFILE: ${{ inputs.profile }}
        WHEEL: ${{ inputs.wheel }}
