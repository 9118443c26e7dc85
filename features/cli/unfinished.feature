Feature: Unfinished work is not done

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Add billing
      """

  Rule: An agent that says it is blocked is blocked

    Scenario Outline: The marker is written as <form>
      Given the agent:
        """
        echo stub > billing.txt
        printf '<words>'
        """
      When I run `planloom run ../plan.md --apply --json`
      Then it exits 4
      And its steps are "blocked x1"
      And it says "is blocked: no key"
      And nothing has landed

      Examples:
        | form                  | words                                   |
        | code                  | `BLOCKED: no key`                       |
        | bold                  | **BLOCKED:** no key                     |
        | a line before the end | BLOCKED: no key\\n\\nTell me what next. |

    Scenario: An echo of the prompt is not the marker, even if the prompt quotes an earlier one
      Given the agent:
        """
        [ "$PLANLOOM_ATTEMPT" = 1 ] && exec echo 'BLOCKED: no key'
        cat
        echo real > billing.txt
        """
      When I run `planloom run ../plan.md`
      And I run `planloom resume last --json`
      Then its steps are "done x2"

  Rule: An agent that changes nothing has to say why

    Scenario: It is asked once more, at no cost in retries, and is then blocked with its last words
      Given the agent:
        """
        echo 'Should I use cookies or tokens?'
        """
      When I run `planloom run ../plan.md --retries 0 --json`
      Then it exits 4
      And its steps are "blocked x2"
      And it says "ended with: Should I use cookies or tokens?"

    Scenario: It does the work when it is asked again
      Given the agent:
        """
        if grep -q 'asked once more'; then echo real > billing.txt; fi
        """
      When I run `planloom run ../plan.md --retries 0 --json`
      Then its steps are "done x2"

    Scenario Outline: No change is needed if <reason>
      Given the plan:
        """
        - [ ] Add billing
          <line>
        """
      And the agent:
        """
        <command>
        """
      When I run `planloom run ../plan.md --json <flag>`
      Then its steps are "done x1"

      Examples:
        | reason                | line          | command                           | flag          |
        | the agent says so     |               | echo '**NO CHANGE:** it is there' |               |
        | the step has a check  | check: `true` | true                              |               |
        | the plan may be empty |               | true                              | --allow-empty |
        | the plan is read-only |               | true                              | --read-only   |

  Rule: Only a known good ending finishes an attempt

    Scenario: gemini breaks off a loop
      Given gemini writes a file and prints:
        """
        {"type":"error","severity":"warning","message":"Loop detected, stopping execution"}
        {"type":"result","status":"success","stats":{}}
        """
      When I run `planloom run ../plan.md --agent gemini --retries 0 --json`
      Then its steps are "failed x1"
      And it says "Loop detected"

    Scenario: claude's result is not its last while a background task runs
      Given claude writes a file and prints:
        """
        {"type":"system","subtype":"task_started","task_id":"a"}
        {"type":"result","subtype":"success","result":"I will wait for it."}
        sleep 4; touch rest.txt
        {"type":"system","subtype":"task_notification","task_id":"a","status":"completed"}
        {"type":"result","subtype":"success","result":"Both are written."}
        """
      When I run `planloom run ../plan.md --agent claude --apply`
      Then the branch holds the files "half.txt, log.txt, rest.txt"

    Scenario Outline: claude ends though <fault>
      Given claude writes a file and prints:
        """
        <first>
        <second>
        {"type":"result","subtype":"success","stop_reason":"<stop>","result":"Done."}
        """
      When I run `planloom run ../plan.md --agent claude --retries 0 --json`
      Then its steps are "failed x1"

      Examples:
        | fault                | stop       | first                                                    | second                                                                           |
        | a task still runs    | end_turn   | {"type":"system","subtype":"task_started","task_id":"a"} | true                                                                             |
        | a task was cut short | end_turn   | {"type":"system","subtype":"task_started","task_id":"a"} | {"type":"system","subtype":"task_notification","task_id":"a","status":"stopped"} |
        | it ran out of tokens | max_tokens | true                                                     | true                                                                             |

    Scenario: A request that is too large is no rate limit
      Given codex writes a file and prints:
        """
        {"type":"turn.failed","error":{"message":"429: Request too large for tokens per min"}}
        """
      When I run `planloom run ../plan.md --agent codex --retries 0 --max-wait 1s --json`
      Then its steps are "failed x1"

    Scenario Outline: <agent>'s <tokens> tokens are counted, and priced as they are billed
      Given <agent> writes a file and prints:
        """
        <result>
        """
      When I run `planloom run ../plan.md --agent <agent> --price 1000000,1000000 --json`
      Then its JSON has:
        | /usage/input_tokens  | 100       |
        | /usage/output_tokens | <written> |
        | /usage/cost_usd      | <cost>    |

      Examples:
        | agent  | tokens   | written | cost   | result                                                                                                  |
        | gemini | thinking | 900     | 1000.0 | {"type":"result","status":"success","stats":{"total_tokens":1000,"input_tokens":100,"output_tokens":5}} |
        | codex  | cached   | 5       | 33.0   | {"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":80,"output_tokens":5}}       |

  Rule: A step gets all that it should

    Scenario: A step with no `after:` sees every step above it
      Given the plan:
        """
        - [ ] One
          shell: `touch one`
        - [ ] Two
          after: none
          shell: `touch two`
        - [ ] Three
          shell: `ls one two > three`
        """
      When I run `planloom run ../plan.md --retries 0 --apply`
      Then the file "three" reads "one, two"

    Scenario Outline: A script that the step should have written is its own failure: <call>
      Given a plan whose step runs `mkdir x` and checks `<call>`
      When I run `planloom run ../plan.md --retries 1 --retry-delay 1ms --json`
      Then it exits <code>
      And its steps are "<steps>"

      Examples:
        | call                   | code | steps     |
        | bash new.sh            | 1    | failed x2 |
        | cd x && ./new.sh       | 1    | failed x2 |
        | no-such-program new.sh | 6    | failed x1 |

    Scenario: A step that takes another's place in a revision gets none of its corrections
      Given the agent:
        """
        touch by-the-agent
        """
      And I have run `planloom run ../plan.md`
      And I have run `planloom correct last 1 --shell 'touch by-the-correction'`
      And the plan:
        """
        - [ ] Write the manual
        """
      When I run `planloom revise last ../plan.md`
      Then it says "its corrections drop out"
      When I run `planloom apply last`
      Then the branch holds the files "by-the-agent, log.txt"

    Scenario: A replay that nothing has tested is pointed out
      Given the plan:
        """
        - [ ] Define
        - [ ] Use
        """
      And the agent:
        """
        echo "$PLANLOOM_ATTEMPT" > "file-$PLANLOOM_STEP"
        """
      And I have run `planloom run ../plan.md`
      And I have run `planloom correct last 1 --with 'rename it'`
      When I run `planloom apply last`
      Then it says "replayed on changed files, and not tested there: step 2"
