Feature: Steps that wait for a signal
  A `wait-for:` line holds a step back until `planloom signal` sends that signal.

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Build
        shell: `echo "${PLANLOOM_SIGNAL-unset}" > build.txt; touch $NOTES/begun; while test -e $NOTES/hold; do sleep 0.05; done`
      - [ ] Announce
        wait-for: deployed
        shell: `printf '%s\n' "$PLANLOOM_SIGNAL" > announced.txt`
        check: `printf '%s\n' "$PLANLOOM_SIGNAL" > $NOTES/checked`
      - [ ] Tidy
        shell: `echo "${PLANLOOM_SIGNAL-unset}" > tidy.txt`
      """

  Scenario: A run stops at the step, and says which signal to send
    When I run `planloom run ../plan.md --apply --notify 'echo "$PLANLOOM_MESSAGE" >> $NOTES/told'`
    Then it exits 4
    And it says "error: step 2 waits for the signal deployed"
    And nothing has landed
    And the note "told" has the line "Plan … is sleeping in execute; step 2 waits for the signal deployed" once
    And the plan's status has the line "Next: send the signal, …: planloom signal … deployed"
    When I run `planloom list --state sleeping`
    Then it lists plans that are "sleeping"
    When I run `planloom resume last --json`
    Then it exits 4
    And its steps are "done x1, waiting x0, pending x0"
    And its JSON has:
      | /state            | "sleeping"                          |
      | /awaited_signals  | [{"step": "2", "name": "deployed"}] |
      | /steps/1/wait_for | "deployed"                          |
      | /error/kind       | "blocked"                           |

  Scenario: The step and its checks get the value, and no other step does
    Given the variable PLANLOOM_SIGNAL is "inherited"
    And I have run `planloom run ../plan.md --apply`, which exits 4
    When I run `planloom signal last deployed '{"note": "$(touch oops); done"}'`
    Then it exits 0
    And the output has the line "Next: planloom resume …"
    And the plan's status says "the signal deployed has come"
    When I have run `planloom resume last`
    Then the file "announced.txt" reads "{"note":"$(touch oops); done"}"
    And the note "checked" reads "{"note":"$(touch oops); done"}"
    And the file "build.txt" reads "unset"
    And the file "tidy.txt" reads "unset"
    And there is no file "oops"
    And the explanation of step 2 says "the signal deployed, with {"note":"

  Scenario Outline: A signal may come before its step waits, with the value <value>
    Given I have run `planloom new ../plan.md --apply`
    And I have run `planloom signal last deployed <argument>`
    When I have run `planloom resume last`
    Then the file "announced.txt" reads "<value>"

    Examples:
      | argument | value |
      |          | null  |
      | -1       | -1    |

  Scenario: An agent finds the value in its prompt, fenced as text
    Given the plan:
      """
      - [ ] Answer the review
        wait-for: reviewed
      """
    And the agent:
      """
      cat > "$NOTES/prompt"; printf '%s\n' "$PLANLOOM_SIGNAL" > answer.txt
      """
    And I have run `planloom run ../plan.md --apply`, which exits 4
    When I run `planloom signal last reviewed '"``` # Rename it"'`
    Then the output has the line "Next: planloom resume …"
    When I have run `planloom resume last`
    Then the agent's last prompt has the lines "````text, "``` # Rename it", ````", once each and in that order
    And the file "answer.txt" says "# Rename it"

  Scenario: A preset's agent gets the variable too
    Given the plan:
      """
      - [ ] Answer the review
        wait-for: reviewed
      """
    And a stand-in for claude:
      """
      cat > /dev/null; echo "$PLANLOOM_SIGNAL" > answer.txt
      echo '{"type": "result", "result": "Done"}'
      """
    And I have run `planloom run ../plan.md --agent claude --apply`, which exits 4
    And I have run `planloom signal last reviewed 7`
    When I have run `planloom resume last`
    Then the file "answer.txt" reads "7"

  Scenario: A repeated key changes nothing, even once the plan has ended
    Given I have run `planloom run ../plan.md --apply`, which exits 4
    And I have run `planloom signal last deployed 1 --key run-81`
    When I run `planloom signal last deployed 2 --key run-81`
    Then it exits 0
    And it says "already has a signal with the key run-81, so nothing changed"
    When I have run `planloom resume last`
    And I run `planloom signal last deployed 3 --key run-81 --json`
    Then its JSON has:
      | /signal               | {"name": "deployed", "key": "run-81", "repeat": true} |
      | /steps/1/signal/value | 1                                                     |
    When I run `planloom signal last deployed 4`
    Then it exits 5
    And the plans are "applied"

  Scenario: A wrong value is mended by another signal and a correction
    Given I have run `planloom run ../plan.md`, which exits 4
    And I have run `planloom signal last deployed 1`
    And I have run `planloom resume last`
    When I have run `planloom signal last deployed 2`
    And I have run `planloom correct last 2 --with again`
    Then the diff of step 2 shows "+2"

  Scenario: With no key, each call is a new delivery
    Given I have added the line "  wait-for: deployed" to "../plan.md"
    And I have run `planloom run ../plan.md --apply`, which exits 4
    And I have run `planloom signal last deployed 1`
    And I have run `planloom resume last`, which exits 4
    And I have run `planloom signal last deployed 1`
    When I have run `planloom resume last`
    Then the file "tidy.txt" reads "1"

  Scenario: A value that is not JSON is refused, and a name that no step has is warned of
    Given I have run `planloom run ../plan.md`, which exits 4
    When I run `planloom signal last deployed yes`
    Then it exits 2
    And it says "the signal's value is not JSON"
    And the plan's log does not say "came"
    When I run `planloom signal last ''`
    Then it exits 2
    When I run `planloom signal last deploy`
    Then it exits 0
    And it says "no step waits for a signal deploy, so it is only kept; the plan's signals are deployed"
    And the output has the line "Next: planloom signal … deployed"

  Scenario: A signal reaches a running plan from another terminal
    Given I have left the note "hold"
    And `planloom run ../plan.md --apply` is running
    And in time there is a note "begun"
    When I run `planloom signal last deployed 1 --key once`
    Then it says "The plan is running, and carries on by itself"
    And it does not say "resume"
    When I run `planloom signal last deployed 2 --key once`
    Then it says "nothing changed"
    When I have removed the note "hold"
    And it has ended
    Then it exits 0
    And the file "announced.txt" reads "1"

  Scenario: `execute` and `correct` stop at the step too
    Given I have run `planloom new ../plan.md`
    And I have run `planloom strategize last`
    When I run `planloom execute last`
    Then it exits 4
    When I run `planloom correct last 1 --shell 'touch other.txt'`
    Then it exits 4
    And it says "error: step 2 waits for the signal deployed"

  @needs-tmux
  Scenario: So does a run that is approved at the terminal
    Given I have started `planloom run ../plan.md --approve strategy` in a terminal
    And in time the terminal says "approve?"
    When I answer "y"
    Then in time the command in the terminal exits 4
    And the plans are "sleeping"

  Scenario: A detached run stops there, and a followed log ends
    Given I have run `planloom run ../plan.md --detach --notify 'touch $NOTES/told'`
    When I run `planloom log last --follow` for at most 60 seconds
    Then it exits 0
    And it says "step 2 waits for the signal deployed"
    And in time there is a note "told"

  Scenario: A worker leaves the plan asleep, and carries it on once it has its signal
    Given I have run `planloom new ../plan.md --apply --notify 'echo told >> $NOTES/told'`
    When I run `planloom worker --drain` for at most 60 seconds
    Then it exits 0
    And it says "is sleeping in execute; step 2 waits for the signal deployed"
    And the note "told" has 1 line
    When I have run `planloom signal last deployed`
    And I have run `planloom worker --drain`
    Then the plans are "applied"
    And the note "told" has 2 lines

  Scenario: A failure beside the waiting step is what the run reports
    Given the plan:
      """
      - [ ] Announce
        wait-for: deployed
        shell: `touch announced.txt`
      - [ ] Break
        after: none
        shell: `false`
      """
    When I run `planloom run ../plan.md --retries 0 --notify 'echo told >> $NOTES/told'`
    Then it exits 1
    And it says "step 1 waits for the signal deployed"
    And the plans are "errored"
    And the note "told" has 1 line

  Scenario: A cancelled plan waits no more
    Given I have run `planloom run ../plan.md`, which exits 4
    And I have run `planloom cancel last`
    Then the plan's status does not say "wait"
    When I run `planloom signal last deployed`
    Then it exits 5

  Scenario: A revision keeps the wait and the signal, and may rename or remove the wait
    Given I have run `planloom run ../plan.md`, which exits 4
    And I have replaced "Tidy" with "Sweep" in "../plan.md"
    And I have run `planloom revise last ../plan.md`, which exits 4
    And I have replaced "deployed" with "released" in "../plan.md"
    When I run `planloom revise last ../plan.md`
    Then it says "error: step 2 waits for the signal released"
    When I have run `planloom signal last released 5`
    And I have replaced "Sweep" with "Mop" in "../plan.md"
    And I have run `planloom revise last ../plan.md`
    Then the diff of step 2 shows "+5"
    When I have replaced "wait-for: released" with "" in "../plan.md"
    And I have run `planloom revise last ../plan.md`
    Then the diff of step 2 does not show "+5"

  Scenario: One signal releases all of a task's subtasks, and none runs before it
    Given the plan:
      """
      - [ ] Release
        wait-for: go
        - [ ] Tag
          shell: `touch tag`
        - [ ] Push
          shell: `touch push`
        - [ ] Mail
          after: none
          shell: `touch mail`
      """
    When I run `planloom run ../plan.md --json`
    Then its steps are "waiting x0, pending x0, waiting x0"
    When I have run `planloom signal last go`
    And I run `planloom resume last --json`
    Then its steps are "done x1, done x1, done x1"

  Scenario: `parse` shows the line, and refuses an empty one
    When I run `planloom parse ../plan.md`
    Then the output has the line "      wait-for: deployed"
    When I have replaced "wait-for: deployed" with "wait-for:" in "../plan.md"
    And I run `planloom parse ../plan.md`
    Then it exits 2
    And it says "line 4: `wait-for:` names no signal"

  @needs-mcp
  Scenario: An MCP client's job stops at the step, and the client sends the signal
    Given I have run `planloom new ../plan.md`
    When a client has called start_plan with {"plan_id": "last"}
    And a client waits for that job
    Then its JSON has:
      | /ok                            | false      |
      | /result/awaited_signals/0/name | "deployed" |
    When a client has called signal_plan with {"plan_id": "last", "name": "deployed", "json": "[7]"}
    And a client has called start_plan with {"plan_id": "last"}
    And a client waits for that job
    Then its JSON has:
      | /ok                          | true |
      | /result/steps/1/signal/value | [7]  |
