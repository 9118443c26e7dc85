@needs-mcp
Feature: The MCP server
  `call TOOL JSON` starts the server with the official Python client, makes one call, and leaves.

  Background:
    Given a repository
    And the file "../notes/bin/call":
      """
      #!/bin/sh
      exec python3 "$MCP_CLIENT" "$@"
      """
    And the file "../notes/bin/finish":
      """
      #!/bin/sh
      call get_job "{\"job_id\": \"$(sed 's/.*"job_id":"\([^"]*\).*/\1/')\", \"wait_seconds\": 50}"
      """
    And I have run `chmod +x $NOTES/bin/*`

  Scenario: Each schema is a plain object, two are as existing clients expect, and no tool approves
    When I run `call`
    Then its JSON has:
      | /spawn_subagent/required                      | ["parent_session_name", "child_session_name", "instructions", "source_path"] |
      | /spawn_subagent/properties/agent_type/default | "executor"                                                                   |
      | /send_message_to_session/required             | ["session_name", "message", "sender_name", "source_path"]                    |
      | /list_sessions/type                           | "object"                                                                     |
      | /stop_session/additionalProperties            | false                                                                        |
    And it does not say "approve"
    And it does not say "$ref"
    And it does not say "anyOf"
    And it does not say "null"

  Scenario Outline: A failure is a tool error with a hint: <words>
    When I run `call <tool> '<arguments>'`
    Then it exits 1
    And it says "<words>"
    And it says "Hint: "

    Examples:
      | tool                    | arguments                                                                                         | words                        |
      | spawn_subagent          | {"parent_session_name": "X", "child_session_name": "k", "instructions": "Go", "source_path": "."} | Parent session 'X' not found |
      | send_message_to_session | {"session_name": "X", "message": "Hi", "sender_name": "me", "source_path": "."}                   | Session 'X' not found        |
      | list_sessions           | {"source_path": "../notes"}                                                                       | not in a git repository      |
      | inspect_plan            | {}                                                                                                | missing field                |
      | inspect_plan            | {"plan_id": "last", "step": "1"}                                                                  | it has none named            |
      | list_sessions           | {"source": "."}                                                                                   | it has none named            |
      | create_plan             | {"plan": " "}                                                                                     | the plan is empty            |

  @needs-tmux
  Scenario: A doubtful plan is refused until its format is given
    When I run `call create_plan '{"plan": "# Notes\nOnly prose."}'`
    Then it exits 1
    And it says "no task was found"
    And it says "`strategist`"
    When I run `call create_plan '{"plan": "# Notes\nOnly prose.", "format": "task", "model": "any"}'`
    Then it exits 0

  Scenario: An agent delegates, hears back, and merges
    Given the agent:
      """
      [ "$PLANLOOM_SESSION" = root ] && exec cat > "$NOTES/heard"
      touch painted
      call send_message_to_session "{\"session_name\": \"root\", \"message\": \"Done\", \"sender_name\": \"kid\", \"source_path\": \"$PWD\"}"
      exec cat
      """
    And I have run `planloom sessions new root`
    When I run `cd /; call spawn_subagent "{\"parent_session_name\": \"root\", \"child_session_name\": \"kid\", \"instructions\": \"Paint\", \"source_path\": \"$OLDPWD\"}"`
    And I run `call wait_for_session '{"session_name": "kid", "wait_seconds": 50}'`
    Then its JSON has:
      | /messages/0/text | "Done"    |
      | /state           | "running" |
    And in time `grep -Fx '[From: kid] Done' $NOTES/heard` succeeds
    And `call read_inbox '{"session_name": "root"}' | grep Done && call diff_session '{"session_name": "kid"}' | grep painted` succeeds
    When I run `call merge_session '{"session_name": "kid"}' | finish`
    Then its JSON has:
      | /result/state | "applied" |
    When I run `test -e painted && call stop_session '{"session_name": "kid"}' >&2 && call list_sessions '{}'`
    Then its JSON has:
      | /sessions/0/state | "running" |
      | /sessions/1/state | "stopped" |

  Scenario: A plan goes on after its client has left, and is corrected
    Given I have run `call create_plan '{"plan": "- [ ] Wait\n  shell: `until test -e $NOTES/go; do sleep 0.05; done; echo old > a`"}'`
    When I run `call start_plan '{"plan_id": "last"}' > $NOTES/job; touch $NOTES/go; finish < $NOTES/job`
    Then its JSON has:
      | /ok           | true    |
      | /result/phase | "apply" |
    When I run `call correct_plan '{"plan_id": "last", "step": "1", "shell": "echo new > a"}' | finish >&2; call diff_plan '{"plan_id": "last"}'`
    Then it says "+new"

  Scenario: A plan that waits for a person goes on waiting
    Given I have run `echo 'approve = ["strategy"]' > planloom.toml; call create_plan '{"plan": "- [ ] Mark\n  shell: `touch $NOTES/ran`"}'`
    When I run `call start_plan '{"plan_id": "last"}' | finish >&2; call correct_plan '{"plan_id": "last", "step": "1", "guidance": "go"}' | finish >&2; call inspect_plan '{"plan_id": "last"}'`
    Then its JSON has:
      | /state      | "waiting"  |
      | /error/kind | "approval" |
    And `test ! -e $NOTES/ran` succeeds

  Scenario: The gate's blindness is not called success
    When I run `call run_gate '{"test": "true"}' | finish`
    Then its JSON has:
      | /ok             | false               |
      | /result/verdict | "could_not_measure" |
