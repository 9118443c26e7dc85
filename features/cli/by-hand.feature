Feature: Doing a part by hand

  Background:
    Given a repository
    And the plan:
      """
      - [ ] First
        shell: `echo one >> log.txt`
      - [ ] Second
        shell: `echo half > two; test -e $NOTES/works`
        check: `test -s two`
      - [ ] Third
        shell: `cat two > three || true`
      """

  Scenario: Edits to the whole are a person's changeset, and the gate judges them
    Given I have left the note "works"
    And I have run `planloom run ../plan.md --test 'test -e mended' --trust-exit-code`, which stops short
    Then the file "three" in the plan's checkout reads "half"
    When I have created "mended" in the plan's checkout
    And I have run `planloom checkout last`
    And I run `planloom amend last --json`
    Then it exits 0
    And its JSON has:
      | /gate/verdict | "passed"  |
      | /steps/3/key  | "amend-1" |
    When I run `planloom amend last`
    Then it exits 2
    And it says "nothing has been edited"
    When I have created "more" in the plan's checkout
    And I have run `planloom amend last`
    And I have run `planloom correct last 1 --shell 'echo uno >> log.txt'`
    And I run `planloom apply last`
    Then my checkout holds "log.txt, mended, more, three, two"
    And the file "log.txt" ends with the line "uno"

  Scenario: An amendment completes a failed step, from where its last attempt left off
    Given I have run `planloom run ../plan.md --retries 0`, which stops short
    And I have added the line "whole" to "two" in the checkout of step 2
    When I run `planloom amend last 2 --json`
    Then it exits 0
    And its steps are "done x1, done x2, done x1"
    When I have run `planloom apply last`
    Then the file "three" reads "half, whole"

  Scenario: An amendment must pass the step's check
    Given I have run `planloom run ../plan.md --retries 0`, which stops short
    And I have deleted "two" in the plan's checkout
    When I run `planloom amend last --json`
    Then it exits 0
    And its steps are "done x1, failed x2, pending x0"
    And it says "the edits are recorded, but"

  Scenario: An amendment settles a conflict with the target
    Given I have left the note "works"
    And I have run `planloom run ../plan.md --test 'grep one log.txt' --trust-exit-code`
    And I have added the line "theirs" to "log.txt"
    And I have committed my work as "Theirs"
    When I run `planloom apply last`
    Then it exits 4
    And it says "planloom checkout"
    And a conflict is marked in "log.txt" in the plan's checkout
    When I run `planloom amend last`
    Then it exits 2
    And it says "a conflict is still marked in log.txt"
    When I have kept both sides of the conflict in "log.txt" in the plan's checkout
    And I run `planloom amend last --json`
    Then its JSON has:
      | /gate/verdict | "passed" |
    When I have committed a new file "later" as "Later"
    And I have run `planloom correct last 3 --shell 'touch tres'`
    And I run `planloom apply last`
    Then it exits 0
    And the file "log.txt" reads "start, theirs, one"
    And my checkout holds "later, log.txt, tres, two"

  Scenario: A correction that conflicts with what was settled loses none of it
    Given I have left the note "works"
    And I have run `planloom run ../plan.md`
    And I have added the line "theirs" to "log.txt"
    And I have committed my work as "Theirs"
    And I have run `planloom apply last`, which stops short
    And I have written "both" to "log.txt" in the plan's checkout
    And I have created "mine" in the plan's checkout
    And I have run `planloom amend last`
    When I run `planloom correct last 1 --shell 'echo uno >> log.txt'`
    Then it exits 4
    And a conflict is marked in "log.txt" in the plan's checkout
    When I have written "all" to "log.txt" in the plan's checkout
    And I have run `planloom amend last`
    And I run `planloom apply last`
    Then it exits 0
    And the file "log.txt" reads "all"
    And my checkout holds "log.txt, mine, three, two"

  Scenario: Edits that are not recorded outlast a new result, and gc
    Given I have left the note "works"
    And I have run `planloom run ../plan.md`
    And I have created "mine" in the plan's checkout
    And I remember where the checkout of step 1 is
    When I have run `planloom correct last 3 --shell 'touch tres'`
    And I have run `planloom cancel last`
    And I have run `planloom gc`
    And I run `planloom checkout last`
    Then it says "it holds an earlier result"
    And there is a file "mine" in the plan's checkout
    But the checkout of step 1 is gone

  Scenario: A step that only a person can do is skipped
    Given I have run `planloom run ../plan.md --retries 0 --apply`, which stops short
    And I have run `planloom skip last 2`
    When I run `planloom resume last --json`
    Then its steps are "done x1, skipped x1, done x1"
    And my checkout holds "log.txt, three"
    And the plan's report has the line "- Step 2 (Second) was skipped after it stopped…" once
