Feature: Judging and applying a plan

  Background:
    Given a repository
    And the committed file "test_log.py":
      """
      def test_log_starts_right():
          assert open("log.txt").readline() == "start\n"
      """
    And the plan:
      """
      # Two files
      - [ ] Write one
        shell: `echo one > one.txt`
      - [ ] Change nothing
        shell: `true`
      - [ ] Write two
        shell: `echo two > two.txt; [ ! -e "$NOTES/break" ] || echo broken > log.txt`
      """

  @needs-pytest
  Scenario: Each step that changed something lands as a commit
    When I run `planloom run ../plan.md --test pytest --apply`
    Then it exits 0
    And `git log -2 --format='%s/%(trailers:key=Planloom-Step,valueonly,separator=)'` prints "Write two/3, Write one/1"
    And `planloom status "$(git log -1 --format='%(trailers:key=Planloom-Plan,valueonly)')" | grep applied` succeeds
    And `git status --porcelain; cat one.txt two.txt` prints "one, two"

  Scenario: One commit, on a branch that did not exist
    When I run `planloom run ../plan.md --squash --into work/two --apply`
    Then it exits 0
    And `git log --format=%s main..work/two` prints "Two files"
    And `git branch --show-current; ls` prints "main, log.txt, test_log.py"

  @needs-pytest
  Scenario: A plan that fails its tests cannot be applied
    When I run `touch "$NOTES/break"; planloom run ../plan.md --test pytest --apply --json`
    Then it exits 1
    And its JSON has:
      | /state        | "errored"     |
      | /gate/verdict | "failed"      |
      | /error/kind   | "gate_failed" |
    When I run `planloom apply last`
    Then it exits 5
    And `git log -1 --format=%s; cat log.txt` prints "Add test_log.py, start"

  @needs-pytest
  Scenario: Tests that cannot be measured pass nothing, and no step is redone once they can
    When I run `planloom run ../plan.md --test no-such-runner --apply --json`
    Then it exits 3
    And its JSON has:
      | /gate/verdict | "could_not_measure" |
      | /gate/ok      | false               |
    When I run `planloom resume last --test pytest --json`
    Then it exits 0
    And its steps are "done x1, done x1, done x1"
    And `cat two.txt` prints "two"

  @needs-pytest
  Scenario: A verdict lapses when the tests are changed
    Given I have run `planloom run ../plan.md --test pytest`
    When I run `planloom resume last --test 'pytest -k nothing_matches' --apply`
    Then it exits 3
    And `ls` prints "log.txt, test_log.py"

  Scenario: A plan that changed nothing is refused unless that is allowed
    Given the plan:
      """
      - [ ] Change nothing
        shell: `true`
      """
    When I run `planloom run ../plan.md --apply`
    Then it exits 1
    And it says "--allow-empty"
    When I run `planloom resume last --allow-empty --json`
    Then its JSON has:
      | /state | "applied" |

  Scenario: Uncommitted work is warned of, and never overwritten
    When I run `echo mine > two.txt; planloom run ../plan.md --apply`
    Then it exits 4
    And it says "the steps will not see your uncommitted work in two.txt"
    And `cat two.txt; ls` prints "mine, log.txt, test_log.py, two.txt"
    When I run `rm two.txt; planloom apply last`
    Then it exits 0

  Scenario: A failure is shown, though tests that pass come after it
    Given I have run `cargo init -q --lib --name made && for n in $(seq 200); do echo "#[test] fn fine_$n() {}"; done > tests.rs && mkdir tests && mv tests.rs tests && git add -A && git commit -qm Crate`
    And the plan:
      """
      - [ ] Break a unit test
        shell: `echo '#[test] fn broken() { panic!("the real cause") }' >> src/lib.rs`
      """
    When I run `RUST_BACKTRACE=0 planloom run ../plan.md --test 'cargo test'`
    Then it exits 1
    And it says "| the real cause"

  Scenario: A patch that JSON would garble is refused
    Given the plan:
      """
      - [ ] Write Latin-1
        shell: `printf 'caf\351\n' > menu.txt`
      """
    When I run `planloom run ../plan.md > /dev/null && planloom diff last --json`
    Then it exits 2
    And it says "not UTF-8"

  Scenario: A plan whose target has moved and is broken lands once the target is mended
    Given I have run `planloom run ../plan.md --test 'test ! -e bad' --trust-exit-code && touch bad && git add bad && git commit -qm Bad`
    When I run `planloom apply last`
    Then it exits 3
    And it says "it fails at the base too"
    When I run `git rm -q bad && git commit -qm Mend && planloom resume last`
    Then it exits 0
    And `git log -3 --format=%s` prints "Write two, Write one, Mend"

  Scenario: A target that was renamed is not made again
    Given I have run `planloom run ../plan.md && git branch -m trunk`
    When I run `planloom apply last`
    Then it exits 4
    When I run `planloom resume last --into trunk`
    Then it exits 0
    And `git branch --format='%(refname:short)'; cat two.txt` prints "trunk, two"
