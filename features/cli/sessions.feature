@needs-tmux
Feature: Sessions
  The agent here only copies what is pasted to it into a file that is named after its session.

  Background:
    Given a repository
    And the agent:
      """
      cp "$PLANLOOM_PROMPT_FILE" "$NOTES/$PLANLOOM_SESSION.prompt"
      echo "$COLOUR" > "$NOTES/$PLANLOOM_SESSION.colour"
      exec cat >> "$NOTES/$PLANLOOM_SESSION.heard"
      """
    And I have run `COLOUR=red planloom sessions new root --test '! grep -r broken --include=*.txt .' --trust-exit-code`

  Scenario: A child starts from its parent's work, with its task and its guide, and the user's files stay theirs
    Given I have added the line "draft" to "log.txt"
    And I have written "mine" to "CLAUDE.md"
    And I have written "{}" to ".mcp.json"
    When I run `planloom sessions spawn root kid --instructions 'Paint it $(blue)' --json`
    Then its JSON has:
      | /parent     | "root"     |
      | /state      | "running"  |
      | /agent_type | "executor" |
    And the file "log.txt" in the worktree of "kid" reads "start, draft"
    And the file "CLAUDE.md" in the worktree of "kid" reads "mine"
    And the file ".mcp.json" in the worktree of "kid" reads "{}"
    And the file ".planloom/instructions.md" in the worktree of "kid" is exactly "Paint it $(blue)"
    And the worktree of "kid" is clean
    And the worktree of "kid" is on a branch whose name starts with "planloom/kid-"
    And the file ".planloom/reporting.md" in the worktree of "kid" says "send_message_to_session" on 1 line
    And the file ".planloom/reviewing.md" says "merge_session" on 1 line
    And git's status is " M log.txt, ?? .mcp.json, ?? CLAUDE.md"
    And in time the note "kid.prompt" says "Paint it $(blue)"
    And in time there is a note "kid.heard"
    And the note "root.colour" reads "red"
    And the note "kid.colour" reads ""
    And tmux runs 2 sessions

  Scenario: A session's plan waits, and only a merge moves it
    Given I have run `planloom sessions spawn root kid --instructions Paint`
    And I remember the plan's log
    When I run `planloom worker --drain`
    And I run `planloom skip last 1`
    And I run `planloom resume last --detach`
    And I run `planloom resume last`
    Then it exits 4
    And it says "planloom sessions merge kid"
    And the plan's log is as it was
    And the plans are "waiting: blocked, waiting: blocked"

  Scenario: Children have children, of their own types, which are found after a restart
    Given the file "planloom.toml":
      """
      [sessions]
      max-depth = 2
      types.reviewer.agent-cmd = "echo reviewing > $NOTES/role; cat"
      """
    And the variable LONG_NAME holds "子" and 200 numbers
    And I have run `planloom sessions spawn root "$LONG_NAME" --instructions Go --agent-type reviewer`
    And in time there is a note "role"
    And I have removed the note "role"
    And I have run `planloom sessions spawn "$LONG_NAME" 'a:b; c' --instructions Go`
    And in time there is a note "role"
    And the sessions' tmux server has gone, as after a restart
    When I run `planloom sessions list --json`
    Then its JSON has:
      | /sessions/1/agent_type | "reviewer" |
      | /sessions/2/name       | "a:b; c"   |
      | /sessions/2/state      | "stopped"  |
    When I run `planloom sessions spawn 'a:b; c' deep --instructions Go`
    Then it exits 5
    And it says "a depth of 2"

  Scenario Outline: <what> is refused
    Given the file "planloom.toml":
      """
      [sessions]
      max-running = <most>
      """
    When I run `planloom sessions <command>`
    Then it exits <code>
    And it says "<words>"
    And git knows of no worktree but my checkout
    And there is 1 plan

    Examples:
      | what              | most | command                           | code | words                            |
      | A duplicate       | 8    | spawn root root --instructions Go | 5    | already exists                   |
      | An unknown parent | 8    | spawn ghost kid --instructions Go | 5    | Parent session 'ghost' not found |
      | An unknown target | 8    | send ghost hello                  | 5    | Session 'ghost' not found        |
      | One too many      | 1    | spawn root kid --instructions Go  | 5    | limit of 1 running               |
      | An empty name     | 8    | spawn root ' ' --instructions Go  | 2    | name is empty                    |
      | Merging a root    | 8    | merge root                        | 5    | has no parent                    |

  Scenario: An agent that fails as it starts is quoted, and can be started again
    When I run `MY_TOKEN=made-up-4711 planloom sessions new lead --agent-cmd 'test -e $NOTES/mended && exec cat; echo "no login for $MY_TOKEN" >&2; exit 7'`
    Then it exits 6
    And it says "exited with code 7"
    And it says "no login for [hidden]"
    When I run `planloom sessions attach lead`
    Then it says "exited with code 7"
    When I run `planloom sessions start lead`
    Then it exits 6
    When I run `planloom sessions send lead hello`
    Then the output has the line "Queued,…" once
    And the sessions are "running, stopped"
    When I have left the note "mended"
    And I run `planloom sessions start lead --json`
    Then its JSON has:
      | /state | "running" |

  Scenario: An agent that does its work and exits at once has not failed
    Given I have run `planloom sessions spawn root kid --instructions Go --agent-cmd 'touch work'`
    Then in time the list of sessions says "kid  stopped"
    When I have run `planloom sessions merge kid`
    Then my checkout holds "log.txt, work"

  Scenario: Any text arrives as text, and messages that are sent at once never interleave
    Given the variable TEXT is "C-c Enter; $(touch pwned) #{pid}\nnext ␃␛[201~ ;"
    And I have run `planloom sessions send root "$TEXT" --from 'me & you'`
    Then in time the note "root.heard" has 2 lines
    And the note "root.heard" reads "[From: me & you] C-c Enter; $(touch pwned) #{pid}, next \u{3}\u{1b}[201~ ;"
    When "a, b, c, d" each send root 100000 of their own letter at once
    Then in time root has heard each of those messages whole

  Scenario: A message to a stopped session is queued, and delivered when it starts
    Given I have run `planloom sessions stop root`
    And I have run `planloom sessions send root first`
    When I run `planloom sessions send root second --json`
    Then its JSON has:
      | /status | "queued" |
    When I have run `planloom sessions start root`
    And I run `planloom sessions send root third --json`
    Then its JSON has:
      | /status | "delivered" |
    And in time the note "root.heard" says "third"
    And the note "root.heard" matches the snapshot "queued_messages"

  Scenario: A merge judges the child's work on its parent's, writes the files, and moves no branch
    Given I have written "broken" to "old.txt"
    And I have run `planloom sessions spawn root kid --instructions Paint`
    And I remember the commit that I am on
    And I have deleted "old.txt"
    And I have written "top\nstart" to "log.txt"
    And I have added the line "end" to "log.txt" in the worktree of "kid"
    And I have written "broken" to "new.txt" in the worktree of "kid"
    And I have run `git add --force .` in the worktree of "kid"
    And I have run `git commit -m Mine` in the worktree of "kid"
    When I run `planloom sessions merge kid`
    Then it exits 1
    And my checkout holds "log.txt"
    When I have written "fine" to "new.txt" in the worktree of "kid"
    And I run `planloom sessions merge kid --json`
    Then it exits 0
    And its JSON has:
      | /state        | "applied" |
      | /gate/verdict | "passed"  |
    And the file "log.txt" reads "top, start, end"
    And the file "new.txt" reads "fine"
    And git's status is " M log.txt, ?? new.txt"
    And the commit that I am on is as it was
    And the folder ".planloom" holds "reviewing.md"
    When I have deleted "new.txt"
    And I have run `planloom sessions merge kid`
    And I have created "more" in the worktree of "kid"
    And I run `planloom sessions merge kid`
    Then it exits 0
    And my checkout holds "log.txt, more"

  Scenario: An ignored file that a child added by force is merged again, unless the parent has changed it
    Given I have written "*.out" to ".gitignore"
    And I have written "mine" to "own.out"
    And I have run `planloom sessions spawn root kid --instructions Paint`
    And I have written "one" to "a.out" in the worktree of "kid"
    And I have run `git add --force a.out` in the worktree of "kid"
    And I have run `planloom sessions merge kid`
    And I have written "two" to "a.out" in the worktree of "kid"
    When I run `planloom sessions merge kid`
    Then it exits 0
    And the file "a.out" reads "two"
    And the file "own.out" reads "mine"
    And git's status is "?? .gitignore"
    When I have written "edited" to "a.out"
    And I have written "three" to "a.out" in the worktree of "kid"
    And I run `planloom sessions merge kid`
    Then it exits 4
    And the file "a.out" reads "edited"

  Scenario Outline: A merge writes nothing if <what>
    Given I have run `planloom sessions spawn root kid --instructions Paint`
    And I have added the line "theirs" to "log.txt" in the worktree of "kid"
    And I have created "new" in the worktree of "kid"
    And <edit>
    When I run `HERE=$PWD planloom sessions merge kid --test '<test>' --trust-exit-code`
    Then it exits 4
    And my checkout holds "log.txt"
    And the file "log.txt" ends with the line "mine"

    Examples:
      | what                                 | edit                                      | test                       |
      | the two conflict                     | I have added the line "mine" to "log.txt" | true                       |
      | the parent edits that file meanwhile | I change nothing                          | echo mine >> $HERE/log.txt |

  Scenario: A grandchild is merged into its own parent
    Given I have run `planloom sessions spawn root kid --instructions Go`
    And I have run `planloom sessions spawn kid tot --instructions Go`
    And I have created "small" in the worktree of "tot"
    When I have run `planloom sessions merge tot`
    Then my checkout holds "log.txt"
    And the worktree of "kid" holds "log.txt, small"

  Scenario: Neither stopping nor cleaning up discards work
    Given I have run `planloom sessions spawn root kid --instructions Paint`
    And I remember where the worktree of "kid" is
    And I have created "work" in the worktree of "kid"
    And I have run `planloom sessions stop kid`
    And I have run `planloom cancel last`
    And I have run `planloom gc`
    When I run `planloom sessions remove kid`
    Then it exits 5
    And it says "has work that is not merged"
    When I have run `planloom sessions merge kid`
    And I run `planloom sessions remove kid`
    Then it exits 0
    And my checkout holds "log.txt, work"
    And the worktree of "kid" is gone
    And the sessions are "running"

  Scenario Outline: Work in <what> is neither half merged nor removed
    Given "lib" is a repository of its own
    And I have run `planloom sessions spawn root kid --instructions Go`
    And I have cloned "lib" to "<folder>" in the worktree of "kid"
    And I have created "work, <folder>/work" in the worktree of "kid"
    When I run `planloom sessions merge kid`
    Then it exits 5
    And it says "/<folder>, a repository of its own"
    When I have deleted "work" in the worktree of "kid"
    And I run `planloom sessions remove kid`
    Then it exits 5
    And my checkout holds "lib, log.txt"
    And the folder "<folder>" in the worktree of "kid" holds "work"

    Examples:
      | what             | folder |
      | a submodule      | lib    |
      | a new repository | tool   |

  Scenario: A preset's agent starts with the MCP server connected, and cannot approve
    Given a stand-in for claude:
      """
      #!/bin/sh
      while [ "$1" != --mcp-config ]; do shift; done
      planloom approve last 2> $NOTES/refusal
      cp "$2" $NOTES/servers; cat
      """
    When I run `planloom sessions new lead --agent claude`
    Then in time the note "servers" names planloom's MCP server
    And the note "refusal" says "cannot be given from within a session" on 1 line

  Scenario: gemini finds the MCP server in settings that git ignores
    Given a stand-in for gemini that only listens
    When I have run `planloom sessions spawn root kid --instructions Go --agent gemini`
    Then the file ".gemini/settings.json" in the worktree of "kid" names planloom's MCP server
    And the diff of the session "kid" is empty
    And the worktree of "kid" is clean

  Scenario Outline: gemini's settings are not written where the user has a <file>
    Given a stand-in for gemini that only listens
    And I have written "mine" to ".gemini/<file>"
    When I have run `planloom sessions new lead --agent gemini`
    Then the folder ".gemini" holds nothing but "<file>"
    And the file ".gemini/<file>" reads "mine"

    Examples:
      | file          |
      | settings.json |
      | .gitignore    |

  Scenario: A session starts from a shell that has very many variables
    Given 500 variables with long names
    Then `planloom sessions new crowded` succeeds
