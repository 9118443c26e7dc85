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
    Given I have run `touch $NOTES/works; planloom run ../plan.md --test 'test -e mended' --trust-exit-code || true`
    When I run `cd "$(planloom checkout last)" && cat three && touch mended`
    Then it says "half"
    When I run `planloom checkout last >/dev/null && planloom amend last --json`
    Then it exits 0
    And its JSON has:
      | /gate/verdict | "passed"  |
      | /steps/3/key  | "amend-1" |
    When I run `planloom amend last`
    Then it exits 2
    And it says "nothing has been edited"
    When I run `touch "$(planloom checkout last)/more" && planloom amend last && planloom correct last 1 --shell 'echo uno >> log.txt' && planloom apply last`
    Then `ls; tail -1 log.txt` prints "log.txt, mended, more, three, two, uno"

  Scenario: An amendment completes a failed step, from where its last attempt left off
    Given I have run `planloom run ../plan.md --retries 0 || true`
    When I run `echo whole >> "$(planloom checkout last 2)/two" && planloom amend last 2 --json`
    Then it exits 0
    And its steps are "done x1, done x2, done x1"
    And `planloom apply last >&2; cat three` prints "half, whole"

  Scenario: An amendment must pass the step's check
    Given I have run `planloom run ../plan.md --retries 0 || true`
    When I run `rm "$(planloom checkout last)/two" && planloom amend last --json`
    Then it exits 0
    And its steps are "done x1, failed x2, pending x0"
    And it says "the edits are recorded, but"

  Scenario: An amendment settles a conflict with the target
    Given I have run `touch $NOTES/works; planloom run ../plan.md --test 'grep one log.txt' --trust-exit-code && echo theirs >> log.txt && git commit -qam Theirs`
    When I run `planloom apply last`
    Then it exits 4
    And it says "planloom checkout"
    When I run `grep -c '^<<<<<<<' "$(planloom checkout last)/log.txt" && planloom amend last`
    Then it exits 2
    And it says "a conflict is still marked in log.txt"
    When I run `sed -i '/^[<=>]/d' "$(planloom checkout last)/log.txt" && planloom amend last --json`
    Then its JSON has:
      | /gate/verdict | "passed" |
    When I run `touch later && git add later && git commit -qm Later && planloom correct last 3 --shell 'touch tres' && planloom apply last`
    Then it exits 0
    And `cat log.txt; ls` prints "start, theirs, one, later, log.txt, tres, two"

  Scenario: A correction that conflicts with what was settled loses none of it
    Given I have run `touch $NOTES/works; planloom run ../plan.md && echo theirs >> log.txt && git commit -qam Theirs; planloom apply last || true`
    And I have run `cd "$(planloom checkout last)" && echo both > log.txt && touch mine && planloom amend last`
    When I run `planloom correct last 1 --shell 'echo uno >> log.txt'`
    Then it exits 4
    When I run `cd "$(planloom checkout last)" && grep '^<<<<<<<' log.txt && echo all > log.txt && planloom amend last && planloom apply last`
    Then it exits 0
    And `cat log.txt; ls` prints "all, log.txt, mine, three, two"

  Scenario: Edits that are not recorded outlast a new result, and gc
    Given I have run `touch $NOTES/works; planloom run ../plan.md && touch "$(planloom checkout last)/mine" && planloom checkout last 1 > $NOTES/clean`
    When I run `planloom correct last 3 --shell 'touch tres' && planloom cancel last && planloom gc && ls "$(planloom checkout last)"`
    Then it says "mine"
    And it says "it holds an earlier result"
    And `test ! -e "$(cat $NOTES/clean)"` succeeds

  Scenario: A step that only a person can do is skipped
    Given I have run `planloom run ../plan.md --retries 0 --apply || true`
    When I run `planloom skip last 2 >&2 && planloom resume last --json`
    Then its steps are "done x1, skipped x1, done x1"
    And `ls` prints "log.txt, three"
    And `planloom report last | grep -c '^- Step 2 (Second) was skipped after it stopped'` prints "1"
