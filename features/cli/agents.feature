Feature: Agent programs
  The stand-ins here print what the real claude, codex and gemini printed.

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Make the first
      - [ ] Make the second
      """

  Scenario Outline: <agent> carries out a plan, and talk of a rate limit is only talk
    Given agents that replay `works touch 1.txt, works touch 2.txt`
    When I run `planloom run ../plan.md --agent <agent> --model big --apply --json`
    Then it exits 0
    And its steps are "done x1, done x1"
    And its JSON has:
      | /steps/0/output/summary     | "Made 1.txt. Mind the rate limit (429) of the API." |
      | /steps/0/usage/input_tokens | 2000                                                |
      | /usage/output_tokens        | 200                                                 |
      | /usage/cost_usd             | <cost>                                              |
    And my checkout holds "1.txt, 2.txt, log.txt"
    And the agent's call 1 had the option "--model" set to "big"
    And the prompt of call 2 says "Made 1.txt" on 1 line
    And the plan's status says "Make the …2000 tokens in…Made 1.txt" on 2 lines

    Examples:
      | agent  | cost |
      | claude | 0.02 |
      | codex  | null |
      | gemini | null |

  Scenario: An agent is allowed the plan's commands, and the start says so
    Given agents that replay `works, works`
    When I run `ANTHROPIC_API_KEY=made-up-key planloom run ../plan.md --agent claude --setup 'true && ls' --step-check pwd --allow-command 'cargo *' --test 'echo ok' --trust-exit-code --allow-empty`
    Then it exits 0
    And it says "run commands that start with `cargo`, `echo ok`, `ls`, `pwd`, `true`"
    And it says "ANTHROPIC_API_KEY is set"
    And the agent's call 1 was allowed only "Bash(cargo:*), Bash(echo ok:*), Bash(ls:*), Bash(pwd:*), Bash(true:*)"

  @needs-python3
  Scenario: On a terminal, a step's line shows what its agent is doing
    Given agents that replay `works sleep 1`
    And the agents stop printing once they have started a command
    When I run `planloom run ../plan.md --agent claude --retries 0` on a terminal
    Then it says "step 1: Bash sh make.sh 1"

  Scenario: A step chooses its own agent and model
    Given agents that replay `works touch 1.txt, works touch 2.txt, works touch 3.txt`
    And the plan:
      """
      - [ ] One
        model: `small`
      - [ ] Two
        agent: `codex`
      - [ ] Three
      """
    When I run `planloom run ../plan.md --agent claude --model big`
    Then it exits 0
    And the agent's calls ended with the arguments "small, -, big"

  Scenario Outline: What <agent> reports in the scene "<scene>" is not retried
    Given agents that replay `<scene>`
    When I run `planloom run ../plan.md --agent <agent> --json`
    Then it exits <code>
    And its steps are "failed x1, pending x0"
    And it says "<words>"

    Examples:
      | agent  | scene         | code | words                        |
      | claude | login         | 6    | claude auth login            |
      | claude | login exit 0  | 6    | claude auth login            |
      | codex  | login         | 6    | codex login                  |
      | gemini | login         | 6    | set a valid GEMINI_API_KEY   |
      | gemini | works exit 41 | 6    | could not log in             |
      | claude | credit        | 6    | is out of credit             |
      | codex  | credit        | 6    | is out of credit             |
      | claude | denied        | 1    | with --allow-command PATTERN |
      | gemini | denied        | 1    | python3 forbidden.py         |

  Scenario Outline: An API error from <agent> is a failure even with exit 0, and is retried
    Given agents that replay `broken exit 0, works touch 1.txt, works touch 2.txt`
    When I run `planloom run ../plan.md --agent <agent> --retry-delay 1ms --json`
    Then it exits 0
    And its steps are "done x2, done x1"
    And it says "<agent> reported an error"

    Examples:
      | agent  |
      | claude |
      | codex  |
      | gemini |

  Scenario Outline: A denial is forgiven when <reason>
    Given agents that replay `<first>, works touch 2.txt`
    When I run `planloom run ../plan.md --agent claude <flag>`
    Then it exits 0

    Examples:
      | reason                | first              | flag        |
      | the files changed     | denied touch 1.txt |             |
      | the plan is read-only | denied             | --read-only |

  Scenario: A final message can say that the step is blocked
    Given agents that replay `works`
    And the agents print "BLOCKED: no key." in place of "Made 1.txt."
    When I run `planloom run ../plan.md --agent codex --json`
    Then it exits 4
    And its steps are "blocked x1, pending x0"

  Scenario Outline: A rate limit on <agent> spends no retry
    Given agents that replay `limit, works touch 1.txt, works touch 2.txt`
    And the rate limit resets in 2 seconds
    When I run `planloom run ../plan.md --agent <agent> --retries 0 --retry-delay 1ms --json`
    Then it exits 0
    And its steps are "done x2, done x1"
    And it says "step 1 waits until"

    Examples:
      | agent  |
      | claude |
      | codex  |
      | gemini |

  Scenario: The retries are all still there after a rate limit
    Given agents that replay `limit, broken, works touch 1.txt, works touch 2.txt`
    When I run `planloom run ../plan.md --agent codex --retries 1 --retry-delay 1ms --json`
    Then its steps are "done x3, done x1"

  Scenario: Status says when a rate limit resets
    Given agents that replay `limit`
    And the rate limit resets in the year 2100
    And `planloom run ../plan.md --agent claude --max-wait 100y` is running
    Then in time the plan's status says "step 1 waits until 2100-01-01T00:00:0…Z" on 1 line
    When it is sent SIGTERM
    Then it has ended

  Scenario: Rate limits that add up past the cap wait for a person
    Given agents that replay `limit, limit, limit, works touch 1.txt, works touch 2.txt`
    When I run `planloom run ../plan.md --agent codex --retry-delay 1ms --max-wait 1500ms --json`
    Then it exits 4
    And its steps are "blocked x2, pending x0"
    And it says "--max-wait"
    And `planloom resume last` succeeds

  Scenario: An agent that has gone silent is stopped
    Given agents that replay `works sleep 1000`
    And the agents never print their result
    When I run `planloom run ../plan.md --agent claude --silence 1s --retries 0`
    Then it exits 1
    And it says "claude was silent for 1s"

  Scenario: An agent that exits 0 with no result has failed
    Given agents that replay `works`
    And the agents never print their result
    When I run `planloom run ../plan.md --agent codex --retries 0`
    Then it exits 1
    And it says "codex exited without giving a result"

  Scenario: An agent that outstays its result is stopped, and the result kept
    Given agents that replay `works touch 1.txt; while :; do echo busy; sleep 0.2; done, works touch 2.txt`
    When I run `planloom run ../plan.md --agent claude --timeout 60s --retries 0 --apply`
    Then it exits 0
    And my checkout holds "1.txt, 2.txt, log.txt"

  Scenario: A plan waits at its budget, which failed attempts count against
    Given agents that replay `works, works touch 1.txt, works touch 2.txt`
    When I run `planloom run ../plan.md --agent claude --budget 0.015 --step-check 'test -f 1.txt' --retry-delay 1ms --json`
    Then it exits 4
    And its steps are "done x2, pending x0"
    And its JSON has:
      | /state      | "waiting"     |
      | /error/kind | "over_budget" |
    When I run `planloom log last 1 --json`
    Then the output says ""cost_usd": 0.01" on 2 lines
    And the output says ""summary": "Made" on 2 lines
    When I run `planloom resume last --budget 1 --json`
    Then its steps are "done x2, done x1"

  Scenario: Ticking the plan costs nothing, so a spent budget does not hold it up
    Given agents that replay `works touch 1.txt`
    And the committed file "tasks.md":
      """
      - [ ] One
      """
    When I run `planloom run tasks.md --agent claude --budget 0.01 --apply`
    Then it exits 0
    And the file "tasks.md" reads "- [x] One"

  Scenario: A project changes one preset and adds another, and the plan keeps both
    Given agents that replay `works touch 1.txt`
    And the plan:
      """
      - [ ] One
      - [ ] Two
        agent: `mine`
      """
    And the file "planloom.toml":
      """
      agent = "codex"
      [agents.codex]
      price = [500, 0]
      [agents.mine]
      headless = ["echo", "$HOME; it's done"]
      """
    When I have run `planloom new ../plan.md`
    And I have deleted "planloom.toml"
    And I run `planloom resume last --json`
    Then its JSON has:
      | /usage/cost_usd  | 1.0                |
      | /steps/1/summary | "$HOME; it's done" |

  Scenario Outline: A bad agent is refused before anything runs: <words>
    Given I have written "<config>" to "planloom.toml"
    When I run `planloom run ../plan.md --agent mine`
    Then it exits <code>
    And it says "<words>"
    And the list of plans says "no plans yet"

    Examples:
      | config                                       | code | words                             |
      |                                              | 2    | choose from claude, codex, gemini |
      | [agents.mine]\\nheadless = ["no-such-thing"] | 6    | which is not on PATH              |
      | [agents.mine]\\nhedless = []                 | 2    | unknown field `hedless`           |
      | [agents.mine]                                | 2    | has no `headless` command         |

  Scenario: The end of an agent command's stdout is passed on
    When I run `planloom run ../plan.md --agent-cmd 'cat >$PLANLOOM_STEP.txt; echo "I chose blue"' --apply`
    Then the file "2.txt" says "I chose blue"
    But the file "1.txt" does not say "I chose blue"

  Scenario: An inherited secret that an agent prints is kept nowhere
    Given agents that replay `works echo $MY_TOKEN >&2; touch 1.txt, broken echo $MY_TOKEN >&2`
    And the agents print "open-sesame" in place of "Made"
    When I run `MY_TOKEN=open-sesame planloom run ../plan.md --agent claude --retries 0`
    Then it says "[hidden] 1.txt"
    And it does not say "open-sesame"
    And no file of git or planloom holds "open-sesame"

  Scenario: Nor is one that the tests print
    Given agents that replay `works touch 1.txt, works touch 2.txt`
    When I run `MY_TOKEN=open-sesame planloom run ../plan.md --agent claude --repairs 0 --no-preflight --test 'echo $MY_TOKEN; false' --trust-exit-code`
    Then it says "| [hidden]"
    And no file of git or planloom holds "open-sesame"

  Scenario: A price lets the budget count an agent that reports no cost
    Given agents that replay `works touch 1.txt`
    When I run `planloom new ../plan.md --agent codex --budget 1`
    Then it says "add --price IN,OUT"
    When I run `planloom resume last --price 500,0 --json`
    Then it exits 4
    And its steps are "done x1, pending x0"

  Scenario: In a file, a price may be a pair of numbers
    Given agents that replay `works touch 1.txt`
    And I have written "price = [500, 0.5]" to "planloom.toml"
    When I run `planloom run ../plan.md --agent codex --budget 1 --json`
    Then it exits 4
    And its steps are "done x1, pending x0"

  Scenario: An attempt that is interrupted still counts what it had used
    Given agents that replay `works touch $NOTES/begun; sleep 1000`
    And the agents never print their result
    And `planloom run ../plan.md --agent claude --json` is running
    When in time there is a note "begun"
    And it is sent SIGTERM
    And it has ended
    Then its JSON has:
      | /usage/input_tokens | 2000 |

  Scenario: A strategist's rate limit is waited out, and what it used is counted
    Given agents that replay `limit, works`
    And the rate limit resets in 2 seconds
    When I run `planloom run ../plan.md --agent claude --strategist --retries 0 --json`
    Then it says "the strategist is rate-limited or has failed, and waits until"
    And it says "no usable plan"
    And its JSON has:
      | /usage/cost_usd | 0.01 |
