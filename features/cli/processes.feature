Feature: Commands that misbehave, and those that run around a step

  Background:
    Given a repository
    And the plan:
      """
      Do it
      """

  Scenario: A timeout ends the whole process tree
    Given the agent:
      """
      sh -c 'trap "" TERM; setsid sleep 600 & echo $$,$! > "$NOTES/pids"; sleep 600' & wait
      """
    When I run `planloom run ../plan.md --timeout 3s --retries 0`
    Then it exits 1
    And it says "timed out"
    And `! ps -o stat= -p "$(cat "$NOTES/pids")" | grep -v Z` succeeds

  Scenario: An agent that reads nothing, floods its output and leaves a child on the pipe still ends
    Given I have run `(echo '- [ ] Do it'; yes '  with these details' | head -c 1000000) > ../plan.md`
    And the agent:
      """
      sleep 600 &
      printf 'the start \377\376\n'; yes | head -c 100000000; echo 'the end'; touch done
      """
    When I run `planloom run ../plan.md --timeout 2m --retries 0`
    Then it exits 0
    And `planloom log last 1 | grep -o -e 'the start' -e 'the end'; find "$PLANLOOM_HOME" -size +17M` prints "the start, the end"

  Scenario: Setup runs before each use of a worktree, and what it changes does not land
    Given the agent:
      """
      test -e lockfile && touch made
      """
    When I run `planloom run ../plan.md --setup 'touch lockfile; echo ran >> "$NOTES/setup"' --test 'test -e lockfile' --trust-exit-code --apply`
    Then it exits 0
    And `ls; cat "$NOTES/setup"` prints "log.txt, made, ran, ran, ran"
    And it says "changed the same lines: lockfile"

  @needs-pytest
  Scenario: A setup that fails blames neither the step nor the tests
    Given the agent:
      """
      touch "$NOTES/called"
      """
    When I run `planloom run ../plan.md --setup false --retries 0`
    Then it exits 6
    And `test ! -e "$NOTES/called"` succeeds
    When I run `planloom gate --setup false --test pytest`
    Then it exits 3
    And it says "the setup command exited with code 1"
