Feature: Steering a plan while it runs
  The agent writes half of its work, and then waits for as long as the note "hold-STEP" is there.

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Write one
      - [ ] Write two
      - [ ] Write three
      """
    And the agent:
      """
      cat > "$NOTES/prompt-$PLANLOOM_STEP"
      name=$(sed -n '1s/.*Write //p' "$NOTES/prompt-$PLANLOOM_STEP")
      echo "$name" >> "$NOTES/calls"
      echo "begun in attempt $PLANLOOM_ATTEMPT" >> "$name.txt"
      echo "half way through $name"
      touch "$NOTES/began-$name-$PLANLOOM_ATTEMPT"
      while [ -e "$NOTES/hold-$name" ]; do sleep 0.05; done
      echo "told $(grep -c 'be brief' "$NOTES/prompt-$PLANLOOM_STEP")" >> "$name.txt"
      """
    And I have left the note "hold-two"

  Rule: A correction reaches a running plan

    Scenario: A step that has not started just gets the guidance
      Given `planloom run ../plan.md --apply --json` is running
      And in time there is a note "began-two-1"
      When I run `planloom correct last 3 --with 'be brief'`
      Then it exits 0
      And it says "The plan is running, and carries on with it"
      When I have removed the note "hold-two"
      And it has ended
      Then it exits 0
      And its steps are "done x1, done x1, done x1"
      And the prompt of step 3 says "be brief"

    Scenario: A running step is stopped, and goes on from its files
      Given `planloom run ../plan.md --apply --retries 0 --json` is running
      And in time there is a note "began-two-1"
      When I have run `planloom correct last 2 --with 'be brief'`
      And in time there is a note "began-two-2"
      And I have removed the note "hold-two"
      And it has ended
      Then its steps are "done x1, done x2, done x1"
      And the prompt of step 2 says "be brief"
      And the file "two.txt" has the lines "begun in attempt 1, begun in attempt 2", once each and in that order
      And the plan's log says "step 2 was corrected" on 1 line

    Scenario: A finished step runs again, and the step that built on it waits for that
      Given `planloom run ../plan.md --apply --json` is running
      And in time there is a note "began-two-1"
      When I have run `planloom correct last 1 --with 'be brief'`
      And in time there is a note "began-two-2"
      And I have removed the note "hold-two"
      And it has ended
      Then it exits 0
      And the agent was called for steps one, two, one, two and three

    Scenario: A running step that the correction does not reach is not disturbed
      Given the plan:
        """
        - [ ] Write one
        - [ ] Write two
          after: none
        """
      And `planloom run ../plan.md --jobs 2 --json` is running
      And in time there is a note "began-two-1"
      And in time there is a note "began-one-1"
      When I have run `planloom correct last 1 --with 'be brief'`
      And in time there is a note "began-one-2"
      And I have removed the note "hold-two"
      And it has ended
      Then its steps are "done x2, done x1"

    Scenario: A running step is skipped
      Given `planloom run ../plan.md --apply --json` is running
      And in time there is a note "began-two-1"
      When I have run `planloom skip last 2`
      And it has ended
      Then its steps are "done x1, skipped x1, done x1"
      And my checkout holds "log.txt, one.txt, three.txt"

    Scenario: A revision renumbers a running step, which goes on
      Given the plan:
        """
        - [ ] Write two
        """
      And `planloom run ../plan.md --jobs 2 --apply --json` is running
      And in time there is a note "began-two-1"
      And the plan:
        """
        - [ ] Write zero
        - [ ] Write two
          after: none
        """
      When I have run `planloom revise last ../plan.md`
      And in time there is a note "began-zero-1"
      And I have removed the note "hold-two"
      And it has ended
      Then its steps are "done x1, done x1"
      And my checkout holds "log.txt, two.txt, zero.txt"

    Scenario: A correction stops the tests, which then judge the corrected work
      Given I have removed the note "hold-two"
      And the file "../slow-test.sh":
        """
        touch "$NOTES/testing"
        while grep -qs 'attempt 1' three.txt; do sleep 0.05; done
        """
      And `planloom run ../plan.md --no-preflight --trust-exit-code --test 'sh $NOTES/../slow-test.sh' --json` is running
      And in time there is a note "testing"
      When I have run `planloom correct last 3 --with 'be brief'`
      And it has ended
      Then it exits 0
      And its steps are "done x1, done x1, done x2"
      And the plan's log says "the gate passed" on 1 line

    Scenario: A correction that is refused disturbs nothing
      Given `planloom run ../plan.md --json` is running
      And in time there is a note "began-two-1"
      When I run `planloom correct last 9 --with 'be brief'`
      Then it exits 5
      And it says "no step 9"
      When I have removed the note "hold-two"
      And it has ended
      Then its steps are "done x1, done x1, done x1"

    Scenario: A correction survives the death of its sender and of the plan's owner
      Given `planloom run ../plan.md` is running
      And in time there is a note "began-two-1"
      When it is sent SIGSTOP
      And I run `planloom correct last 3 --with 'be brief'` for at most 2 seconds
      And it is sent SIGKILL
      And it has ended
      And I have removed the note "hold-two"
      And I have run `planloom resume last`
      Then the plan's log says "step 3 was corrected" on 1 line
      And the prompt of step 3 says "be brief"

    @needs-mcp
    Scenario: A client corrects, skips and pauses a running plan
      Given `planloom run ../plan.md --json` is running
      And in time there is a note "began-two-1"
      When a client calls correct_plan with {"plan_id": "last", "step": "2", "guidance": "be brief"}
      Then it exits 0
      And it does not say "job_id"
      When a client has called skip_step with {"plan_id": "last", "step": "3"}
      And in time there is a note "began-two-2"
      And a client has called pause_plan with {"plan_id": "last", "now": true}
      And it has ended
      Then its steps are "done x1, pending x2, skipped x0"

  Rule: Several corrections can share one run

    Scenario: --no-run only records
      Given I have removed the note "hold-two"
      And I have run `planloom run ../plan.md --no-preflight --trust-exit-code --test true`
      When I run `planloom correct last 1 --with 'be brief' --no-run`
      Then it says "nothing has run yet"
      When I have run `planloom correct last 3 --with 'be brief' --no-run`
      Then the agent was called 3 times
      When I have run `planloom resume last`
      Then the agent was called for steps one, two, three, one and three
      And the plan's log says "the gate passed" on 2 lines

    Scenario: --detach runs the correction in the background, and does not apply
      Given I have removed the note "hold-two"
      And I have run `planloom run ../plan.md --apply --approve apply`, which exits 4
      And I have left the note "hold-two"
      When I run `planloom correct last 2 --with 'be brief' --detach`
      Then it exits 0
      And it says "in the background"
      When I have removed the note "hold-two"
      Then in time the plan's status says "ready to apply"

  Rule: A plan can be paused

    Scenario: The running attempt finishes, and no other starts
      Given `planloom run ../plan.md --apply --json` is running
      And in time there is a note "began-two-1"
      When I run `planloom pause last`
      Then it exits 0
      And it says "pausing"
      When I have removed the note "hold-two"
      And it has ended
      Then it exits 4
      And its steps are "done x1, done x1, pending x0"
      And its JSON has:
        | /state      | "waiting" |
        | /error/kind | "paused"  |
      And the list of plans says "waiting: paused"
      When I have run `planloom worker --drain`
      Then the agent was called 2 times
      When I have run `planloom resume last`
      Then my checkout holds "log.txt, one.txt, three.txt, two.txt"

    Scenario: --now stops the attempt, and keeps its files
      Given `planloom run ../plan.md --apply --retries 0` is running
      And in time there is a note "began-two-1"
      When I have run `planloom pause last --now`
      And it has ended
      Then it exits 4
      When I have removed the note "hold-two"
      And I have run `planloom resume last`
      Then the file "two.txt" has the lines "begun in attempt 1, begun in attempt 2", once each and in that order

    Scenario: A pause outlasts a crash and a correction
      Given `planloom run ../plan.md` is running
      And in time there is a note "began-two-1"
      And I have run `planloom pause last`
      When it is sent SIGKILL
      And it has ended
      And I have removed the note "hold-two"
      And I run `planloom worker --drain`
      And I run `planloom correct last 1 --with 'be brief'`
      Then it exits 0
      And it says "stays paused"
      When I run `planloom status last --json`
      Then its JSON has:
        | /state | "waiting" |
      When I run `planloom worker --drain`
      Then the agent was called 2 times
      And the plan's status says "paused in execute"

    Scenario: A plan that has ended cannot be paused
      Given I have removed the note "hold-two"
      And I have run `planloom run ../plan.md --apply`
      When I run `planloom pause last`
      Then it exits 5

  Rule: A running plan can be looked at

    Scenario: watch shows what another process does, and ends as that does
      Given I have run `planloom run ../plan.md --detach`
      And in time there is a note "began-two-1"
      And `planloom watch last` is running, and I watch its stderr
      And in time the watched output says "step 2 is running: Write two"
      When I have removed the note "hold-two"
      And it has ended
      Then it exits 0
      And it says "ready to apply"
      And the watched output says "step 3 done"

    @needs-tmux
    Scenario: The live line shows what an agent's command last printed
      Given I have run `planloom run ../plan.md --detach`
      And I have started `planloom watch last` in a terminal
      Then in time the terminal says "step 2: half way through two"
      When I have removed the note "hold-two"
      Then in time the command in the terminal exits 0

    @needs-tmux
    Scenario: The live line shows what the tests last printed
      Given a plan whose step runs `touch done.txt`
      And I have started `planloom run ../plan.md --trust-exit-code --test 'echo case $((6 * 7)); while test -e $NOTES/hold-two; do sleep 0.05; done'` in a terminal
      Then in time the terminal says "testing: case 42"
      When I have removed the note "hold-two"
      Then in time the command in the terminal exits 0

    Scenario: The diff of a running step is its work so far
      Given `planloom run ../plan.md --json` is running
      And in time there is a note "began-two-1"
      Then the diff of step 2 shows "+begun in attempt 1"
      And the diff of step 2 does not show "one.txt"
      And `planloom diff last 2 --stat` says "+1 -0  two.txt"
      When I have removed the note "hold-two"
      And it has ended
      Then its steps are "done x1, done x1, done x1"
      And `planloom diff last --stat` says "3 files, +6 -0"

    Scenario Outline: The log of <agent> is readable, and --raw has its events
      Given agents that replay `works touch 1.txt, works touch 2.txt, works touch 3.txt`
      And I have run `planloom run ../plan.md --agent <agent>`
      Then the log of step 1 has the line "<call>"
      And the log of step 1 has the line "Made 1.txt. Mind the rate limit (429) of the API."
      And the log of step 1 does not say "input_tokens"
      And `planloom log last 1 --raw` says "input_tokens"

      Examples:
        | agent  | call                                  |
        | claude | [Bash] sh make.sh 1                   |
        | codex  | [shell] /bin/bash -lc 'sh make.sh 1'  |
        | gemini | [run_shell_command] sh make.sh 1      |
