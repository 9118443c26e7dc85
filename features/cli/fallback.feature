Feature: A fallback agent
  Another agent takes a step over when its own cannot go on, or is about to run out of retries.

  Each stand-in replays one scene for each call, whichever agent is called.

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Add billing
      """

  Scenario Outline: When the agent is <trouble>, the fallback goes on from its files at once
    Given agents that replay `<scene> touch half.txt, works touch rest.txt`
    When I run `planloom run ../plan.md --agent claude --model big --fallback codex:small --retries 0 --apply --json`
    Then it exits 0
    And it says "step 1 goes to another agent: claude is <trouble>"
    And its JSON has:
      | /steps/0/agent | "codex:small" |
    And my checkout holds "half.txt, log.txt, rest.txt"
    And the agent's call 2 had the option "--model" set to "small"
    And the prompt of call 2 says "The files already hold the changes of an earlier attempt"

    Examples:
      | trouble       | scene  |
      | rate-limited  | limit  |
      | out of credit | credit |

  @needs-curl
  Scenario: The record says who did each attempt, and the next step starts with its own agent
    Given the plan:
      """
      - [ ] Add billing
      - [ ] Describe it
      """
    And agents that replay `limit, credit, works touch 1.txt, works touch 2.txt`
    And I have run `planloom run ../plan.md --agent claude --fallback codex --fallback gemini`
    When I run `planloom explain last 1 --json`
    Then its JSON has:
      | /attempts/0/agent | "claude" |
      | /attempts/1/agent | "codex"  |
      | /attempts/2/agent | "gemini" |
    And the explanation of step 1 says "agent: codex"
    And the plan's log says "started (attempt 2): Add billing (by codex)"
    And the plan's status says "Describe it (by claude)"
    And the plan's report says "done (by gemini)"
    Given the page is served
    When I open "/plans/last?step=1"
    Then it says "by codex"

  Scenario: The last retry is the fallback's, and the plan's model is not passed on
    Given agents that replay `broken, broken, works touch 1.txt`
    And I have run `planloom run ../plan.md --agent claude --model big --fallback codex --retries 2 --retry-delay 1ms`
    When I run `planloom explain last 1 --json`
    Then its JSON has:
      | /attempts/1/agent | "claude:big" |
      | /attempts/2/agent | "codex"      |
    And the note "3.args" does not say "big"

  Scenario: An agent command has a fallback too, which the settings may name
    Given the agent:
      """
      exit 1
      """
    And the file "planloom.toml":
      """
      fallback = ["codex"]
      """
    And agents that replay `works touch 1.txt`
    And I have run `planloom run ../plan.md --retries 1`
    When I run `planloom explain last 1 --json`
    Then its JSON has:
      | /attempts/0/agent | "command" |
      | /attempts/1/agent | "codex"   |

  Scenario: A model alone is the plan's own agent with that model
    Given agents that replay `limit, works touch 1.txt`
    When I run `planloom run ../plan.md --agent claude --model big --fallback :small --json`
    Then its JSON has:
      | /steps/0/agent | "claude:small" |
    And the agent's call 2 had the option "--model" set to "small"

  Scenario: If every agent is unavailable, the step waits for the first rate limit to end
    Given agents that replay `limit, credit, works touch 1.txt`
    And the rate limit resets in 2 seconds
    When I run `planloom run ../plan.md --agent claude --fallback codex --retries 0 --retry-delay 1ms --json`
    Then it exits 0
    And it says "step 1 waits until"
    And its JSON has:
      | /steps/0/agent | "claude" |

  Scenario: If every agent is out of credit, the plan stops, and resuming starts with its own
    Given agents that replay `credit, credit, works touch 1.txt`
    When I run `planloom run ../plan.md --agent claude --fallback codex`
    Then it exits 6
    And it says "codex is out of credit"
    When I run `planloom resume last --json`
    Then its JSON has:
      | /steps/0/agent | "claude" |

  Scenario: A fallback can be added to a plan that has stopped
    Given agents that replay `credit, credit, works touch 1.txt`
    And I have run `planloom run ../plan.md --agent claude`, which exits 6
    When I run `planloom resume last --fallback codex --json`
    Then it exits 0
    And its JSON has:
      | /steps/0/agent | "codex" |

  Scenario: After a crash, the step is still the fallback's
    Given agents that replay `limit, broken echo > "$NOTES/working"; sleep 600, works touch 1.txt`
    And `planloom run ../plan.md --agent claude --fallback codex` is running
    And in time there is a note "working"
    When it is sent SIGKILL
    And it has ended
    And I run `planloom resume last --json`
    Then its JSON has:
      | /steps/0/agent | "codex" |

  Scenario: The fallback answers the review of its own work
    Given the reviewer:
      """
      [ $step$call = 11 ] && finds must_fix 'Round it'
      passes
      """
    And agents that replay `limit, works touch 1.txt, works touch 2.txt`
    And I have run `planloom run ../plan.md --agent claude --fallback codex`
    When I run `planloom explain last 1 --json`
    Then its JSON has:
      | /attempts/2/agent | "codex" |

  Scenario: A reviewer has no fallback
    Given agents that replay `works touch 1.txt, credit`
    When I run `planloom run ../plan.md --agent claude --fallback codex --review`
    Then it exits 3
    And it says "the review could not measure: claude is out of credit"
    And the agent was called 2 times

  Scenario Outline: <flags> is refused before a plan is made
    Given a stand-in for claude that only listens
    When I run `planloom run ../plan.md <flags>`
    Then it exits 2
    And it says "<cause>"
    And there are no plans

    Examples:
      | flags                              | cause                                        |
      | --agent claude --fallback nobody   | there is no agent named                      |
      | --agent claude --fallback claude:  | write an agent as NAME, NAME:MODEL or :MODEL |
      | --agent claude --reviewer claude:  | write an agent as NAME, NAME:MODEL or :MODEL |
      | --agent-cmd true --fallback :small | an agent command takes none                  |

  Scenario: A fallback that is not installed is refused before it is needed
    Given a stand-in for claude that only listens
    And the file "planloom.toml":
      """
      [agents.mine]
      headless = ["no-such-agent"]
      """
    When I run `planloom run ../plan.md --agent claude --fallback mine`
    Then it exits 6
    And it says "the agent mine needs"
    And there are no plans
