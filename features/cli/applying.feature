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
    And the newest commits on main are "Write two, Write one"
    And they name the steps "3, 1"
    And the newest commit names a plan that is applied
    And my checkout is clean
    And the file "one.txt" reads "one"
    And the file "two.txt" reads "two"

  Scenario: One commit, on a branch that did not exist
    When I run `planloom run ../plan.md --squash --into work/two --apply`
    Then it exits 0
    And the commits that work/two adds to main are "Two files"
    And I am on the branch main
    And my checkout holds "log.txt, test_log.py"

  @needs-pytest
  Scenario: A plan that fails its tests cannot be applied
    Given I have left the note "break"
    When I run `planloom run ../plan.md --test pytest --apply --json`
    Then it exits 1
    And its JSON has:
      | /state        | "errored"     |
      | /gate/verdict | "failed"      |
      | /error/kind   | "gate_failed" |
    When I run `planloom apply last`
    Then it exits 5
    And the newest commit on main is "Add test_log.py"
    And the file "log.txt" reads "start"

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
    And the file "two.txt" reads "two"

  @needs-pytest
  Scenario: A verdict lapses when the tests are changed
    Given I have run `planloom run ../plan.md --test pytest`
    When I run `planloom resume last --test 'pytest -k nothing_matches' --apply`
    Then it exits 3
    And my checkout holds "log.txt, test_log.py"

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
    Given I have written "mine" to "two.txt"
    When I run `planloom run ../plan.md --apply`
    Then it exits 4
    And it says "the steps will not see your uncommitted work in two.txt"
    And the file "two.txt" reads "mine"
    And my checkout holds "log.txt, test_log.py, two.txt"
    When I have deleted "two.txt"
    And I run `planloom apply last`
    Then it exits 0

  Scenario: A failure is shown, though tests that pass come after it
    Given a Rust crate with 200 integration tests that pass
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
    And I have run `planloom run ../plan.md`
    When I run `planloom diff last --json`
    Then it exits 2
    And it says "not UTF-8"

  Scenario: A plan whose target has moved and is broken lands once the target is mended
    Given I have run `planloom run ../plan.md --test 'test ! -e bad' --trust-exit-code`
    And I have committed a new file "bad" as "Bad"
    When I run `planloom apply last`
    Then it exits 3
    And it says "it fails at the base too"
    When I have run `git rm -q bad`
    And I have run `git commit -qm Mend`
    And I run `planloom resume last`
    Then it exits 0
    And the newest commits on main are "Write two, Write one, Mend"

  Scenario: After a rejection, a plan with no agent is offered another command
    Given I have run `planloom run ../plan.md --approve apply --apply`, which exits 4
    When I run `planloom reject last --why 'not today'`
    Then it says "STEP --shell CMD"

  Scenario: A test command that shows no tests leads to its reports
    When I run `planloom run ../plan.md --test true`
    Then it exits 3
    And it says " --junit GLOB"

  Scenario: A target that was renamed is not made again
    Given I have run `planloom run ../plan.md`
    And I have run `git branch -m trunk`
    When I run `planloom apply last`
    Then it exits 4
    When I run `planloom resume last --into trunk`
    Then it exits 0
    And the only branch is trunk
    And the file "two.txt" reads "two"
