@needs-bwrap
Feature: The sandbox
  Under --sandbox, a plan's commands can write little but their worktree, and cannot read my credentials.

  Background:
    Given a repository
    And a home folder with made-up credentials
    And a program "try" that notes whether it can write in my checkout

  Rule: Commands are confined

    Scenario Outline: With <flag>, every kind of command is <state>
      Given a pre-commit hook that runs `try hook`
      And the agent:
        """
        try agent; touch by-agent
        """
      And the plan:
        """
        - [ ] By shell
          shell: `try shell; touch by-shell`
          check: `try check`
        - [ ] By agent
        """
      When I run `planloom run ../plan.md <flag> --allow-write "$NOTES" --setup 'try setup' --test 'try tests' --trust-exit-code`
      Then it exits 0
      And the note "try" has the lines "shell <state>, check <state>, agent <state>", once each and in that order
      And the note "try" says "setup <state>"
      And the note "try" says "hook <state>"
      And the note "try" says "tests <state>"
      And the note "try" does not say "<other>"

      Examples:
        | flag            | state    | other    |
        | --sandbox       | confined | free     |
        | --sandbox=false | free     | confined |

    Scenario: An agent that decides the steps is confined
      Given the agent:
        """
        try strategist; echo '{"steps": [{"key": "a", "title": "Go on"}]}'
        """
      And a plan whose step runs `true`
      When I run `planloom run ../plan.md --strategist --approve strategy --retries 0 --sandbox --allow-write "$NOTES"`
      Then the note "try" reads "strategist confined"

    Scenario Outline: With <flag>, the reviewer of a step and of the whole plan is <state>
      Given the agent:
        """
        touch made
        """
      And the reviewer:
        """
        try "review of $step"
        touch scribble && cmp "$PLANLOOM_PROMPT_FILE" "$NOTES/review-$step-$call" || exit
        passes
        """
      And the plan:
        """
        - [ ] First
        - [ ] Second
          shell: `touch second`
        """
      When I run `planloom run ../plan.md <flag> --allow-write "$NOTES"`
      Then it exits 0
      And the note "try" has the lines "review of 1 <state>, review of all <state>", once each and in that order

      Examples:
        | flag            | state    |
        | --sandbox       | confined |
        | --sandbox=false | free     |

    Scenario: A repair is confined
      Given the agent:
        """
        try repair; rm broken; touch mended
        """
      And a plan whose step runs `touch broken`
      When I run `planloom run ../plan.md --sandbox --allow-write "$NOTES" --test 'test ! -e broken' --trust-exit-code`
      Then it exits 0
      And the note "try" reads "repair confined"

    Scenario Outline: A step cannot write <what>
      Given a plan whose step runs `echo more >> <path>`
      When I run `planloom run ../plan.md --sandbox --retries 0`
      Then it exits 1
      And it says "Read-only file system"
      And it says "--allow-write PATH"
      And my checkout is clean

      Examples:
        | what                  | path                             |
        | my checkout           | $CHECKOUT/log.txt                |
        | my git settings       | $CHECKOUT/.git/config            |
        | the store             | $CHECKOUT/.git/planloom/state.db |
        | planloom's own index  | ../index                         |
        | my home folder        | ~/.profile                       |
        | my settings for cargo | ~/.cargo/config.toml             |

    Scenario Outline: When <what> is refused a write, the hint names the flag
      Given a pre-commit hook that runs `<hook>`
      And a plan whose step runs `touch made`
      When I run `planloom run ../plan.md --sandbox --retries 0 <flags>`
      Then it exits <code>
      And it says "--allow-write PATH"

      Examples:
        | what             | hook      | flags                                | code |
        | the setup        | true      | --setup 'touch ~/a'                  | 6    |
        | the test command | true      | --test 'touch ~/a' --trust-exit-code | 3    |
        | the hook         | touch ~/a |                                      | 1    |

    Scenario: When the gate's setup is refused a write, the hint names the flag
      When I run `planloom gate --sandbox --setup 'touch ~/a' --test true`
      Then it exits 3
      And it says "--allow-write PATH"

    Scenario: A step works with git, a temporary folder of its own and the build caches
      Given the plan:
        """
        - [ ] First
          shell: `echo a > /tmp/planloom-private && echo b > "$(mktemp)" && echo kept > ~/.cache/made`
          shell: `touch new && git add new && git commit -qm New`
        - [ ] Second
          shell: `test ! -e /tmp/planloom-private && cp ~/.cache/made cached`
        """
      When I run `planloom run ../plan.md --sandbox --retries 0 --apply`
      Then it exits 0
      And my checkout holds "cached, log.txt, new"
      And the file "cached" reads "kept"

    Scenario Outline: With <flags>, a step reads <what>
      Given "~/.ssh" is a link to a folder elsewhere
      And the variable AWS_ACCESS_KEY_ID is "made up"
      And a plan whose step lists the credentials that it can read in the file "read"
      When I run `planloom run ../plan.md <flags> --apply`
      Then the file "read" reads "<read>"

      Examples:
        | flags                            | what              | read                                                                                                   |
        | --sandbox=false                  | all credentials   | .ssh/id_ed25519 .aws/credentials .config/gcloud/credentials.db .azure/msal_token_cache.json .netrc key |
        | --sandbox                        | no credentials    |                                                                                                        |
        | --sandbox --allow-write "$HOME"  | no credentials    |                                                                                                        |
        | --sandbox --allow-write '~/.aws' | only those of AWS | .aws/credentials key                                                                                   |

    Scenario: Allowing a folder above my checkout and my store allows neither
      Given a plan whose step leaves the note "allowed", and fails if it could write the store
      When I run `planloom run ../plan.md --sandbox --allow-write "$CHECKOUT/.." --store ../notes/plans.db --retries 0`
      Then it exits 0
      And there is a note "allowed"
      And the note "try" reads "step confined"

    Scenario Outline: <flags> is refused before there is a plan
      Given a plan whose step runs `touch made`
      When I run `planloom run ../plan.md --sandbox <flags>`
      Then it exits <code>
      And it says "<words>"
      And there are no plans

      Examples:
        | flags                          | code | words                        |
        | --allow-write ../notes         | 2    | start it with / or ~/        |
        | --allow-write '~/none'         | 6    | cannot make ~/none writable  |
        | --allow-write "$CHECKOUT/.git" | 2    | the sandbox protects         |
        | --sandbox-cmd ' '              | 2    | the sandbox command is empty |
        | --sandbox-cmd true             | 6    | wrote no file                |
        | --sandbox-cmd no-such-wrapper  | 6    | no-such-wrapper              |

  Rule: Real projects pass their gates

    Scenario Outline: <test> passes, while a write to my checkout fails
      Given <project>
      And I have run `git add --all`
      And I have run `git commit --allow-empty --message Project`
      And a plan whose step runs `try step; echo made > made.txt && <test>`
      When I run `planloom run ../plan.md --sandbox --allow-write "$NOTES" --test '<test>' --retries 0 --json`
      Then it exits 0
      And its JSON has:
        | /gate/verdict | "passed" |
      And the note "try" reads "step confined"
      And my checkout is clean

      @needs-pytest
      Examples:
        | test   | project                            |
        | pytest | a Python project that pytest tests |

      @needs-npm
      Examples:
        | test     | project                                                            |
        | npm test | an npm workspace, whose packages are installed with absolute links |

      @needs-cargo
      Examples:
        | test       | project                                         |
        | cargo test | a Rust crate with 2 integration tests that pass |

      @needs-go
      Examples:
        | test          | project                       |
        | go test ./... | a Go module whose test passes |

    @needs-python3
    Scenario: A package is installed in the overlay of an environment outside my checkout
      Given a Python project, installed for editing in the active environment "../venv"
      And a plan whose step runs `pip install --no-index "$NOTES"/spout*.whl && python -c 'import spout, water' && touch made`
      When I run `planloom run ../plan.md --sandbox --retries 0 --test 'python -m unittest'`
      Then it exits 0
      And my installed packages are as they were

    @needs-pytest
    Scenario: Coverage and hollow tests are measured
      Given a Python project that pytest tests
      And the file "calc.py":
        """
        def add(a, b):
            return a + b
        """
      And the file "test_calc.py":
        """
        import calc

        def test_add():
            assert calc.add(1, 2) == 3
        """
      When I run `planloom gate --sandbox --test pytest --checks coverage_delta,hollow_tests`
      Then it exits 0

  Rule: The sandbox stays with the plan

    Scenario Outline: `planloom <command>` keeps the sandbox that planloom.toml gave the plan
      Given the file "planloom.toml":
        """
        sandbox = true
        """
      And a plan whose step runs `try step; touch made`
      And I have run `planloom new ../plan.md --allow-write "$NOTES"`
      And I have deleted "planloom.toml"
      When I run `planloom <command>`
      Then it exits 0
      And the note "try" reads "step confined"

      Examples:
        | command        |
        | resume last    |
        | worker --drain |

    @needs-mcp
    Scenario: A plan that an MCP client makes and starts is confined
      Given the file "planloom.toml":
        """
        sandbox = true
        allow-write = ["~/../notes"]
        """
      And a client has called create_plan with {"plan": "- [ ] Work\n  shell: `try step; touch made`"}
      When a client has called start_plan with {"plan_id": "last"}
      And a client waits for that job
      Then the note "try" reads "step confined"

    Scenario: A plan whose tests were refused a write goes on once that is allowed
      Given a plan whose step runs `touch made`
      And I have run `planloom run ../plan.md --sandbox --test 'touch "$NOTES/tested"' --trust-exit-code`, which stops short
      When I run `planloom resume last --allow-write '~/mistyped'`
      Then it exits 6
      When I run `planloom resume last --allow-write "$NOTES"`
      Then it exits 0
      And there is a note "tested"

  Rule: An agent may run any command

    Scenario: claude is allowed every command, and only it may write its state
      Given a stand-in for claude:
        """
        printf '%s\n' "$@" > "$NOTES/1.args"
        touch ~/.claude/history && test ! -w ~/.claude/settings.json && touch made
        echo '{"type": "result", "subtype": "success", "result": "Done."}'
        """
      And I have written "{}" to "../user/.claude/settings.json"
      And the plan:
        """
        - [ ] Work
          check: `test -e made && test ! -w ~/.claude`
        """
      When I run `planloom run ../plan.md --agent claude --sandbox --allow-write "$NOTES" --retries 0`
      Then it exits 0
      And it says "claude may run any command, inside the sandbox"
      And the agent's call 1 was allowed only "Bash"

    Scenario: A reviewer that is another agent may write its own state, and not the author's
      Given a stand-in for claude:
        """
        touch ~/.claude/history made
        echo '{"type": "result", "subtype": "success", "result": "Done."}'
        """
      And a stand-in for codex:
        """
        try reviewer; touch ~/.codex/history && test ! -w ~/.claude || exit
        printf '%s\n' '{"type": "item.completed", "item": {"type": "agent_message", "text": "{\"findings\": []}"}}'
        echo '{"type": "turn.completed"}'
        """
      And the plan:
        """
        - [ ] Work
        """
      When I run `planloom run ../plan.md --agent claude --reviewer codex --sandbox --allow-write "$NOTES"`
      Then it exits 0
      And the note "try" says "reviewer confined"
      And the note "try" does not say "free"

    Scenario: codex gives up its own sandbox only inside planloom's
      Given a stand-in for codex:
        """
        printf '%s\n' "$@" > "$NOTES/$(ls "$NOTES" | wc -l).args"; touch made
        echo '{"type": "turn.completed"}'
        """
      And the plan:
        """
        - [ ] Work
        """
      When I have run `planloom run ../plan.md --agent codex --sandbox --allow-write "$NOTES"`
      And I have run `planloom run ../plan.md --agent codex`
      Then the agent's calls ended with the arguments "--dangerously-bypass-approvals-and-sandbox, -"

    @needs-tmux
    Scenario: A session's agent is not confined, so it gains no rights
      Given a stand-in for claude:
        """
        printf '%s\n' "$@" > "$NOTES/arguments"; exec cat
        """
      When I run `planloom sessions new root --agent claude --sandbox`
      Then it says "a session's agent runs outside the sandbox"
      And in time the note "arguments" says "acceptEdits"
      And the note "arguments" does not say "Bash"

  Rule: A sandbox that cannot start stops the plan

    Background:
      Given a plan whose step runs `touch made "$NOTES/ran"`

    Scenario Outline: The remedy names <cause>
      Given <fault>
      When I run `planloom run ../plan.md --sandbox`
      Then it exits 6
      And it says "the sandbox cannot start"
      And it says "<cause>"
      And it says "--sandbox=false"
      And there is no note "ran"

      Examples:
        | cause                  | fault                                                                                 |
        | apt install bubblewrap | bubblewrap is not installed                                                           |
        | AppArmor               | bubblewrap refuses to start, saying "bwrap: setting up uid map: Permission denied"    |
        | a container            | bubblewrap refuses to start, saying "bwrap: No permissions to create a new namespace" |

    Scenario: A worker starts no step, and the plan goes on once the sandbox works
      Given I have run `planloom new ../plan.md --sandbox --allow-write "$NOTES"`
      And bubblewrap refuses to start, saying "bwrap: not today"
      When I run `planloom worker --drain`
      Then the plans are "errored"
      And the plan's status says "the sandbox cannot start: bwrap: not today"
      And the plan's log does not say "step 1"
      And there is no note "ran"
      When bubblewrap works again
      And I run `planloom resume last --json`
      Then its steps are "done x1"

    Scenario Outline: A sandbox that breaks before <what> spends no retry, and blames no step
      Given a pre-commit hook that runs `true`
      And a program "box":
        """
        test ! -e "$NOTES/ran" || { echo 'box: no daemon' >&2; exit 1; }
        exec "$@"
        """
      When I run `planloom run ../plan.md --sandbox-cmd box <flags> --json`
      Then it exits 6
      And it says "the sandbox cannot start: box: no daemon"
      And its steps are "failed x1"

      Examples:
        | what     | flags             |
        | a check  | --step-check true |
        | the hook |                   |

    Scenario: Doctor tries the sandbox, and calls its failure a fault only if it is on
      When I run `planloom doctor`
      Then it says "it works here, and `sandbox = true` turns it on"
      When bubblewrap refuses to start, saying "bwrap: not today"
      And I run `planloom doctor`
      Then it exits 0
      And it says "bwrap: not today"
      When I run `planloom doctor --sandbox`
      Then it exits 6
      And it says "FAULT  sandbox: the sandbox cannot start"

  Rule: Init turns the sandbox on where it works

    Scenario Outline: When <situation>, init writes "<line>"
      Given the committed file "package.json":
        """
        {"scripts": {"test": "<before> node --test"}}
        """
      And the committed file "a.test.js":
        """
        require('node:test')('runs', () => {});
        """
      And <fault>
      When I run `planloom init`
      Then it says "<words>"
      And it says "The gate passed"
      And the file "planloom.toml" has the line "<line>"

      @needs-npm
      Examples:
        | situation                | before            | fault                                                  | line             | words                        |
        | all is well              |                   | I change nothing                                       | sandbox = true   | The sandbox is on            |
        | bubblewrap cannot start  |                   | bubblewrap refuses to start, saying "bwrap: not today" | # sandbox = true | bwrap: not today             |
        | the tests fail inside it | touch ~/tested && | I change nothing                                       | # sandbox = true | the tests do worse inside it |

  Rule: Any other wrapper can take bubblewrap's place

    Scenario: The wrapper is told the rules, and the command brings its own variables
      Given a program "box":
        """
        echo "$1" > "$NOTES/option"; shift
        echo "$PLANLOOM_WRITABLE" > "$NOTES/writable"
        echo "$PLANLOOM_READ_ONLY" > "$NOTES/read-only"
        echo "$PLANLOOM_HIDDEN" > "$NOTES/hidden"
        exec env -i PATH=/usr/bin:/bin "$@"
        """
      And the plan:
        """
        - [ ] It's $(quoted)
        """
      When I run `planloom run ../plan.md --sandbox-cmd 'box "two words"' --agent-cmd 'cat > "prompt of $PLANLOOM_STEP"' --apply`
      Then it exits 0
      And the file "prompt of 1" says "It's $(quoted)"
      And the note "option" reads "two words"
      And the note "writable" has the line "…/step/0/work"
      And the note "read-only" has the line "…/project/.git"
      And the note "hidden" has the line "…/.ssh"

    Scenario: --sandbox=false turns the wrapper off too
      Given a plan whose step runs `touch made`
      When I run `planloom run ../plan.md --sandbox-cmd false --sandbox=false`
      Then it exits 0

    Scenario: A file that turns the sandbox off turns its own wrapper off
      Given the file "planloom.toml":
        """
        sandbox = false
        sandbox-cmd = "false"
        """
      And a plan whose step runs `touch made`
      When I run `planloom run ../plan.md`
      Then it exits 0

    @needs-python3
    Scenario: A program in the worktree does not take the wrapper's place
      Given a Python project, installed for editing in the inactive environment ".venv"
      And a program "box":
        """
        echo "$PWD" >> "$NOTES/boxed"; exec "$@"
        """
      And a plan whose step runs `ln -s /bin/true .venv/bin/box; touch made` and checks `python -c 'import kettle'`
      When I run `planloom run ../plan.md --sandbox-cmd box --retries 0`
      Then it exits 0
      And the note "boxed" says "/step/0/work" on 2 lines

  Rule: Stopping ends all that is in the sandbox

    Background:
      Given the agent:
        """
        exec 9> "$NOTES/held"; flock 9
        env -i PATH="$PATH" setsid sh -c 'trap "" TERM; touch escaped; exec sleep 600' &
        until test -e escaped; do sleep 0.05; done
        trap 'touch "$NOTES/told"; exit 1' TERM
        echo yes > "$NOTES/ready"; touch made
        test -e "$NOTES/finish" || { sleep 600 & wait; }
        """
      And the plan:
        """
        - [ ] Work
        """

    Scenario: A step that ends leaves no process behind
      Given I have left the note "finish"
      When I run `planloom run ../plan.md --sandbox --allow-write "$NOTES"`
      Then it exits 0
      And in time no process holds the lock "held"

    Scenario: A timeout ends a process that left its session and cleared its environment
      When I run `planloom run ../plan.md --sandbox --allow-write "$NOTES" --timeout 5s --retries 0`
      Then it exits 1
      And it says "timed out"
      And in time no process holds the lock "held"

    Scenario: Ctrl-C gives the command its chance to tidy up
      Given `planloom run ../plan.md --sandbox --allow-write "$NOTES"` is running
      And in time the note "ready" is written
      When it is sent SIGINT
      Then it has ended
      And it exits 130
      And there is a note "told"
      And in time no process holds the lock "held"

    Scenario: The sandbox does not outlive a planloom that is killed
      Given `planloom run ../plan.md --sandbox --allow-write "$NOTES"` is running
      And in time the note "ready" is written
      When it is sent SIGKILL
      Then in time no process holds the lock "held"
