Feature: Workers, and a store on Postgres

  Background:
    Given a repository
    And the plan:
      """
      - [ ] First
        shell: `echo $PLANLOOM_PLAN >> $NOTES/ran; touch $PLANLOOM_PLAN`
      - [ ] Second
        shell: `touch $NOTES/begun; while test -e $NOTES/hold; do sleep 0.05; done`
      """

  Scenario: A worker takes each queued plan as far as it was asked to go, and leaves the rest alone
    Given I have run `planloom new ../plan.md --apply`
    And I have run `planloom new ../plan.md`
    And I have run `planloom new ../plan.md --approve strategy --notify 'touch $NOTES/told'`
    And I have run `planloom run ../plan.md --step-check false --retries 0`, which stops short
    And I have run `planloom worker --drain`
    When I run `planloom worker --drain`
    Then it exits 0
    And it says "Drove 0 plans"
    And the plans are "errored, waiting: approval, ready to apply, applied"
    And the note "ran" has 3 lines
    And there is a note "told"
    And 1 plan is queued
    When I run `planloom list -n 2 --before last`
    Then it lists plans that are "waiting: approval, ready to apply"

  Scenario: A worker takes up an orphan at once, and not a plan with a live owner
    Given I have left the note "hold"
    And `planloom run ../plan.md` is running
    When in time there is a note "begun"
    And I run `planloom worker --drain`
    Then it exits 0
    And the output reads "Drove 0 plans"
    When it is sent SIGKILL
    And it has ended
    And I have removed the note "hold"
    And I run `planloom worker --drain` for at most 25 seconds
    And I run `planloom status last --json`
    Then its steps are "done x1, done x2"

  Scenario: A worker that is told to stop lets its attempts finish
    Given I have left the note "hold"
    And `planloom worker --grace 1m` is running, and I watch its stderr
    When I have run `planloom new ../plan.md`
    And in time there is a note "begun"
    And it is sent SIGTERM
    And in time the watched output says "stopping"
    And I have removed the note "hold"
    And it has ended
    Then it exits 0
    When I run `planloom status last --json`
    Then its steps are "done x1, done x1"

  Scenario: A worker puts back a plan whose agent it lacks
    Given the file "planloom.toml":
      """
      [agents.rare]
      headless = ["rare-agent"]
      """
    And a program "rare-agent" in the folder $NOTES/rare
    And the plan "Work", given to `PATH=$PATH:$NOTES/rare planloom new - --agent rare --allow-empty` on stdin
    When I run `planloom worker --drain`
    Then it says "it is left to another worker"
    When I run `PATH=$PATH:$NOTES/rare planloom worker --drain`
    Then it says "ready to apply" on 1 line

  Scenario Outline: A password in the wrong place is not shown
    When I run `planloom <arguments>`
    Then it says "error"
    And it does not say "swordfish"
    And no file is named with "swordfish"

    Examples:
      | arguments                                 |
      | list postgres://me:swordfish@db/x         |
      | status postgres://me:swordfish@db/x       |
      | list --store postgres:/me:swordfish@db/x  |
      | list --store 'user=me password=swordfish' |

  Scenario: Purging a plan removes its record and its pins
    Given I have run `planloom run ../plan.md`
    When I run `planloom purge last`
    Then it exits 5
    When I have run `planloom cancel last`
    And I have run `planloom purge last`
    And I run `planloom status last`
    Then it says "there are no plans yet"
    And it says "planloom run FILE"
    And planloom has no refs left
    And planloom's home holds the folders of 0 plans

  @needs-postgres
  Scenario: Every command works on Postgres, and the password never shows
    Given a Postgres database, whose URL is $DATABASE
    And the agent:
      """
      echo "The store is $PLANLOOM_STORE."; date +%N > made
      """
    And I have added the line "- [ ] Third" to "../plan.md"
    When I have run these in turn, each with `--store "$DATABASE"`:
      | planloom run ../plan.md --detach     |
      | planloom log last --follow           |
      | planloom correct last 3 --with again |
      | planloom apply last                  |
      | planloom report last                 |
      | planloom doctor                      |
      | planloom list                        |
      | planloom log last 3                  |
      | planloom gc                          |
    Then one of those commands said "planloom --store postgres://"
    And one of those commands said "The store is ."
    But none of those commands said "swordfish"
    And there is a file "made"
    And there is no file ".git/planloom/state.db"
    And no file of git or planloom holds "swordfish"
    Given the password in $DATABASE is "sw0rdfish"
    When I run `planloom list --store "$DATABASE"`
    Then it exits 6
    And it says "password authentication failed"
    And it does not say "sw0rdfish"
    Given there is no password in $DATABASE
    When I run `PGPASSWORD=swordfish planloom list --store "$DATABASE"`
    Then it lists plans that are "applied"

  @needs-postgres
  Scenario: A plan stays with its repository
    Given a Postgres database, whose URL is $DATABASE
    And I have run `planloom new ../plan.md`
    And I have copied "." to "../other"
    And I have run `planloom new ../plan.md --store "$DATABASE"`
    When I run `PLANLOOM_STORE="$DATABASE" planloom -C ../other worker --drain`
    Then it says "Drove 0 plans"
    When I run `PLANLOOM_STORE="$DATABASE" planloom -C ../other cancel last`
    And I run `PLANLOOM_STORE="$DATABASE" planloom -C ../other resume last`
    Then it exits 5
    And it says "belongs to another repository"
    When I run `planloom worker --drain --store "$DATABASE"`
    Then it exits 0
    And the output reads "Drove 1 plan"
