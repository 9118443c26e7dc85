Feature: Only what should land, lands

  Background:
    Given a repository
    And the variable SHOP_API_KEY is "made-up-key-0815"

  Rule: A changeset adds no secret, no huge file and no installed packages

    Scenario Outline: <what> fails the attempt by name, and the agent mends it
      Given the plan:
        """
        - [ ] Set up the shop
        """
      And the agent:
        """
        echo work > work
        grep -q 'may not land: bad <fault>' || <command> > bad
        """
      When I run `planloom run ../plan.md --apply --json`
      Then its steps are "done x2"
      And the branch holds the files "log.txt, work"
      And "made-up-key-0815" is kept nowhere

      Examples:
        | what        | command                    | fault                                  |
        | A secret    | echo "KEY=$SHOP_API_KEY"   | holds the secret value of SHOP_API_KEY |
        | A huge file | head -c 50000001 /dev/zero | is over 50 MB                          |

    Scenario: --allow-file lets such a file land
      Given a plan whose step runs `mkdir keys; echo "$SHOP_API_KEY" > keys/test.txt`
      When I run `planloom run ../plan.md --allow-file 'keys/*' --apply`
      Then the branch holds the files "keys/test.txt, log.txt"

    Scenario: A value that the base holds already is no secret
      Given the committed file "example.env":
        """
        SHOP_API_KEY=made-up-key-0815
        """
      And a plan whose step runs `cp example.env test.env; cat test.env`
      When I run `planloom run ../plan.md --apply --json`
      Then its JSON has:
        | /steps/0/output/stdout | "SHOP_API_KEY=made-up-key-0815\\n" |
      And the work has landed

    Scenario: An edit by hand is screened too
      Given a plan whose step runs `touch work`
      And I have run `planloom run ../plan.md`
      And I have written "made-up-key-0815" to "work" in the plan's checkout
      When I run `planloom amend last`
      Then it exits 2
      And "made-up-key-0815" is kept nowhere

    Scenario: Packages that no .gitignore covers are left out, with a note
      Given a plan whose step runs `mkdir -p web/node_modules/a env __pycache__; touch web/app.js web/node_modules/a/a.js env/pyvenv.cfg __pycache__/a.pyc`
      When I run `planloom run ../plan.md --apply`
      Then it says "were left out: __pycache__, env, web/node_modules"
      And the branch holds the files "log.txt, web/app.js"

    Scenario: Packages that the project tracks move with their folder
      Given the committed file "test/node_modules/a/a.js":
        """
        module.exports = 1
        """
      And a plan whose step renames "test" to "spec", and installs the package "b"
      When I run `planloom run ../plan.md --apply`
      Then it says "were left out: node_modules"
      And the branch holds the files "log.txt, spec/node_modules/a/a.js"

    Scenario: Packages that a rule asks for by name land
      Given a plan whose step writes these files:
        | a/.gitignore        | !node_modules |
        | a/node_modules/a.js | a package     |
        | b/.gitignore        | !*            |
        | b/node_modules/b.js | a package     |
      When I run `planloom run ../plan.md --apply`
      Then it says "were left out: b/node_modules"
      And the branch holds the files "a/.gitignore, a/node_modules/a.js, b/.gitignore, log.txt"

    Scenario: I am told that a file which is no longer tracked will be deleted
      Given a plan whose step has git ignore "log.txt" and stop tracking it
      When I run `planloom run ../plan.md`
      Then it says "stopped tracking files, so landing it deletes them: log.txt"
      But it does not say "will not land"

  Rule: The pre-commit hook runs as it would for a person

    Background:
      Given a plan whose step runs `echo ugly > code`

    Scenario: It sees the step's change staged, and can refuse it
      Given a pre-commit hook that runs `git diff --cached --name-only; exit 1`
      When I run `planloom run ../plan.md --retries 1 --retry-delay 1ms --json`
      Then it exits 1
      And its steps are "failed x2"
      And it says "pre-commit hook refused the change"
      And it says "| code"

    Scenario: It sees the change even if the step has committed it
      Given a plan whose step runs `echo ugly > code; git add code; git commit -qm Mine`
      And a pre-commit hook that runs `git diff --cached --quiet`
      When I run `planloom run ../plan.md --retries 0`
      Then it exits 1

    Scenario: If it only reformats, its edits are taken and it runs once more
      Given a pre-commit hook that runs `touch scratch; grep -q pretty code || { echo pretty > code; exit 1; }`
      When I run `planloom run ../plan.md --apply --json`
      Then its steps are "done x1"
      And the file "code" reads "pretty"
      And the branch holds the files "code, log.txt"

    Scenario Outline: One that cannot run spends no retry
      Given a pre-commit hook that runs `<command>`
      When I run `planloom run ../plan.md --json`
      Then it exits 6
      And its steps are "failed x1"
      And it says "--no-verify"
      And `planloom resume last --no-verify` succeeds

      Examples:
        | command                |
        | no-such-linter         |
        | no-such-linter; exit 1 |

  Rule: The nearest planloom.toml counts

    Background:
      Given the committed file "apps/shop/planloom.toml":
        """
        test = "grep -q good NOTES"
        trust-exit-code = true
        """
      And the committed file "apps/shop/NOTES":
        """
        good
        """
      And I work in the folder "apps/shop"

    Scenario: Steps and tests run in its folder
      Given a plan whose step runs `echo more >> NOTES`
      When I run `planloom run ../../../plan.md --apply`
      Then it exits 0
      And the file "apps/shop/NOTES" reads "good, more"

    Scenario: The gate uses it too
      Given I have replaced "good" with "bad" in "apps/shop/NOTES"
      When I run `planloom gate`
      Then it exits 1

  Rule: A secret is found wherever a step puts it

    Scenario: In the name of a file
      Given a plan whose step runs `touch "data?key=$SHOP_API_KEY"`
      When I run `planloom run ../plan.md --retries 0`
      Then it exits 1
      And "made-up-key-0815" is kept nowhere

    Scenario: Under a name that only has the usual word in it
      Given the variable TOKEN_PROD is "made-up-token-4711"
      And a plan whose step runs `echo "$TOKEN_PROD" > config`
      When I run `planloom run ../plan.md --retries 0`
      Then it says "config holds the secret value of TOKEN_PROD"

    @needs-git-lfs
    Scenario: In a file that LFS keeps
      Given the repository keeps "*.csv" in LFS
      And a plan whose step runs `echo "$SHOP_API_KEY" > keys.csv`
      When I run `planloom run ../plan.md --retries 0`
      Then it says "keys.csv holds the secret value of SHOP_API_KEY"
