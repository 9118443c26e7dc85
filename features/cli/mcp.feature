@needs-mcp
Feature: The MCP server
  For each call, the official Python client starts `planloom mcp`, asks it, and leaves.
  A tool's error is shown here as exit code 1.

  Background:
    Given a repository

  Scenario: Each schema is a plain object, two are as existing clients expect, and no tool approves
    When a client lists the tools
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
    When a client calls <tool> with <arguments>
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

  Scenario: A doubtful plan is refused until its format is given
    When a client calls create_plan with {"plan": "# Notes\nOnly prose."}
    Then it exits 1
    And it says "no task was found"
    And it says "`strategist`"
    When a client calls create_plan with {"plan": "# Notes\nOnly prose.", "format": "task", "model": "any"}
    Then it exits 0

  @needs-tmux
  Scenario: An agent delegates, hears back, and merges
    Given the agent:
      """
      [ "$PLANLOOM_SESSION" = root ] && exec cat > "$NOTES/heard"
      touch painted
      python3 "$MCP_CLIENT" send_message_to_session "{\"session_name\": \"root\", \"message\": \"Done\", \"sender_name\": \"kid\", \"source_path\": \"$PWD\"}"
      exec cat
      """
    And I have run `planloom sessions new root`
    When a client outside the project has called spawn_subagent with {"parent_session_name": "root", "child_session_name": "kid", "instructions": "Paint", "source_path": "$PROJECT"}
    And a client calls wait_for_session with {"session_name": "kid", "wait_seconds": 50}
    Then its JSON has:
      | /messages/0/text | "Done"    |
      | /state           | "running" |
    And in time the note "heard" has the line "[From: kid] Done"
    When a client has called read_inbox with {"session_name": "root"}
    Then the output says "Done"
    When a client has called diff_session with {"session_name": "kid"}
    Then the output says "painted"
    When a client has called merge_session with {"session_name": "kid"}
    And a client waits for that job
    Then its JSON has:
      | /result/state | "applied" |
    And there is a file "painted"
    When a client has called stop_session with {"session_name": "kid"}
    And a client calls list_sessions with {}
    Then its JSON has:
      | /sessions/0/state | "running" |
      | /sessions/1/state | "stopped" |

  Scenario: A plan goes on after its client has left, and is corrected
    Given a client has called create_plan with {"plan": "- [ ] Wait\n  shell: `until test -e $NOTES/go; do sleep 0.05; done; echo old > a`"}
    When a client has called start_plan with {"plan_id": "last"}
    And I have left the note "go"
    And a client waits for that job
    Then its JSON has:
      | /ok           | true    |
      | /result/phase | "apply" |
    When a client has called correct_plan with {"plan_id": "last", "step": "1", "shell": "echo new > a"}
    And a client waits for that job
    And a client calls diff_plan with {"plan_id": "last"}
    Then it says "+new"

  Scenario: A plan that waits for a person goes on waiting
    Given I have written "approve = ["strategy"]" to "planloom.toml"
    And a client has called create_plan with {"plan": "- [ ] Mark\n  shell: `touch $NOTES/ran`"}
    When a client has called start_plan with {"plan_id": "last"}
    And a client waits for that job
    And a client has called correct_plan with {"plan_id": "last", "step": "1", "guidance": "go"}
    And a client waits for that job
    And a client calls inspect_plan with {"plan_id": "last"}
    Then its JSON has:
      | /state      | "waiting"  |
      | /error/kind | "approval" |
    And there is no note "ran"

  Scenario: The gate's blindness is not called success
    When a client has called run_gate with {"test": "true"}
    And a client waits for that job
    Then its JSON has:
      | /ok             | false               |
      | /result/verdict | "could_not_measure" |
