Feature: Commands that misbehave, and those that run around a step

  Background:
    Given a repository
    And the plan:
      """
      Do it
      """

  @needs-ps
  Scenario: A timeout ends the whole process tree
    Given the agent:
      """
      sh -c 'trap "" TERM; setsid sleep 600 & echo $$,$! > "$NOTES/pids"; sleep 600' & wait
      """
    When I run `planloom run ../plan.md --timeout 3s --retries 0`
    Then it exits 1
    And it says "timed out"
    And the processes in the note "pids" have ended

  Scenario: An agent that reads nothing, floods its output and leaves a child on the pipe still ends
    Given a plan whose one step has a megabyte of details
    And the agent:
      """
      sleep 600 &
      printf 'the start \377\376\n'; yes | head -c 100000000; echo 'the end'; touch done
      """
    When I run `planloom run ../plan.md --timeout 2m --retries 0`
    Then it exits 0
    And the log of step 1 says "the start" and then "the end", once each
    And planloom's home holds no file over 17 MiB

  Scenario: Setup runs before each use of a worktree, and what it changes does not land
    Given the agent:
      """
      test -e lockfile && touch made
      """
    When I run `planloom run ../plan.md --setup 'touch lockfile; echo ran >> "$NOTES/setup"' --test 'test -e lockfile' --trust-exit-code --apply`
    Then it exits 0
    And my checkout holds "log.txt, made"
    And the note "setup" reads "ran, ran, ran"
    And it says "changed the same lines: lockfile"

  @needs-pytest
  Scenario: A setup that fails blames neither the step nor the tests
    Given the agent:
      """
      touch "$NOTES/called"
      """
    When I run `planloom run ../plan.md --setup false --retries 0`
    Then it exits 6
    And there is no note "called"
    When I run `planloom gate --setup false --test pytest`
    Then it exits 3
    And it says "the setup command exited with code 1"
