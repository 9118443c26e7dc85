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
    And the file "../notes/bin/at":
      """
      #!/bin/sh
      planloom sessions list | sed -n "s|^ *$1  [^/]*||p"
      """
    And I have run `chmod +x $NOTES/bin/at && COLOUR=red planloom sessions new root --test '! grep -r broken --include=*.txt .' --trust-exit-code`

  Scenario: A child starts from its parent's work, with its task and its guide, and the user's files stay theirs
    Given I have run `echo draft >> log.txt; echo mine > CLAUDE.md; echo '{}' > .mcp.json`
    When I run `planloom sessions spawn root kid --instructions 'Paint it $(blue)' --json`
    Then its JSON has:
      | /parent     | "root"     |
      | /state      | "running"  |
      | /agent_type | "executor" |
    And `cd $(at kid); cat log.txt CLAUDE.md .mcp.json .planloom/instructions.md; echo; git status --porcelain; git branch --show-current | cut -c1-13` prints "start, draft, mine, {}, Paint it $(blue), planloom/kid-"
    And `grep -c send_message_to_session $(at kid)/.planloom/reporting.md; grep -c merge_session .planloom/reviewing.md; git status --porcelain` prints "1, 1,  M log.txt, ?? .mcp.json, ?? CLAUDE.md"
    And in time `grep -F 'Paint it $(blue)' $NOTES/kid.prompt && test -e $NOTES/kid.heard` succeeds
    And `cat $NOTES/root.colour $NOTES/kid.colour; tmux -S $PLANLOOM_HOME/tmux.sock ls | wc -l` prints "red, , 2"

  Scenario: A session's plan waits, and only a merge moves it
    Given I have run `planloom sessions spawn root kid --instructions Paint && planloom log last > $NOTES/before`
    When I run `planloom worker --drain; planloom skip last 1; planloom resume last --detach; planloom resume last`
    Then it exits 4
    And it says "planloom sessions merge kid"
    And `planloom log last | cmp - $NOTES/before && planloom list | awk '{ print $4 }'` prints "waiting, waiting"

  Scenario: Children have children, of their own types, which are found after a restart
    Given the file "planloom.toml":
      """
      [sessions]
      max-depth = 2
      types.reviewer.agent-cmd = "echo reviewing > $NOTES/role; cat"
      """
    And I have run `planloom sessions spawn root "子 $(seq -s. 200)" --instructions Go --agent-type reviewer`
    And in time `rm $NOTES/role` succeeds
    And I have run `planloom sessions spawn "子 $(seq -s. 200)" 'a:b; c' --instructions Go`
    And in time `test -e $NOTES/role && tmux -S $PLANLOOM_HOME/tmux.sock kill-server` succeeds
    When I run `planloom sessions list --json`
    Then its JSON has:
      | /sessions/1/agent_type | "reviewer" |
      | /sessions/2/name       | "a:b; c"   |
      | /sessions/2/state      | "stopped"  |
    When I run `planloom sessions spawn 'a:b; c' deep --instructions Go`
    Then it exits 5
    And it says "a depth of 2"

  Scenario Outline: <what> is refused
    Given I have run `printf '[sessions]\nmax-running = <most>' > planloom.toml`
    When I run `planloom sessions <command>`
    Then it exits <code>
    And it says "<words>"
    And `git worktree list | wc -l; planloom list | wc -l` prints "1, 1"

    Examples:
      | what              | most | command                           | code | words                           |
      | A duplicate       | 8    | spawn root root --instructions Go | 5    | already exists                  |
      | An unknown parent | 8    | spawn ghost kid --instructions Go | 5    | Parent session 'ghost' not found |
      | An unknown target | 8    | send ghost hello                  | 5    | Session 'ghost' not found       |
      | One too many      | 1    | spawn root kid --instructions Go  | 5    | limit of 1 running              |
      | An empty name     | 8    | spawn root ' ' --instructions Go  | 2    | name is empty                   |
      | Merging a root    | 8    | merge root                        | 5    | has no parent                   |

  Scenario: An agent that fails as it starts is quoted, and can be started again
    When I run `MY_TOKEN=made-up-4711 planloom sessions new lead --agent-cmd 'test -e $NOTES/mended && exec cat; echo "no login for $MY_TOKEN" >&2; exit 7'`
    Then it exits 6
    And it says "exited with code 7"
    And it says "no login for [hidden]"
    When I run `planloom sessions attach lead`
    Then it says "exited with code 7"
    When I run `planloom sessions start lead`
    Then it exits 6
    And `planloom sessions send lead hello | cut -d, -f1; planloom sessions list | awk '{ print $2 }'` prints "Queued, running, stopped"
    When I run `touch $NOTES/mended; planloom sessions start lead --json`
    Then its JSON has:
      | /state | "running" |

  Scenario: An agent that does its work and exits at once has not failed
    Given I have run `planloom sessions spawn root kid --instructions Go --agent-cmd 'touch work'`
    Then in time `planloom sessions list | grep 'kid  stopped'` succeeds
    And `planloom sessions merge kid >&2; ls` prints "log.txt, work"

  Scenario: Any text arrives as text, and messages that are sent at once never interleave
    Given I have run `planloom sessions send root "$(printf 'C-c Enter; $(touch pwned) #{pid}\nnext \003\033[201~ ;')" --from 'me & you'`
    Then in time `test $(wc -l < $NOTES/root.heard) = 2` succeeds
    And `cat $NOTES/root.heard` prints "[From: me & you] C-c Enter; $(touch pwned) #{pid}, next \u{3}\u{1b}[201~ ;"
    When I run `for it in a b c d; do planloom sessions send root "$(head -c 100000 /dev/zero | tr '\0' $it)" --from $it & done; wait`
    Then in time `test $(wc -c < $NOTES/root.heard) -gt 400100` succeeds
    And `tail -4 $NOTES/root.heard | tr -s abcd | sort` prints "[From: a] a, [From: b] b, [From: c] c, [From: d] d"

  Scenario: A message to a stopped session is queued, and delivered when it starts
    When I run `planloom sessions stop root >&2 && planloom sessions send root first >&2 && planloom sessions send root second --json`
    Then its JSON has:
      | /status | "queued" |
    When I run `planloom sessions start root >&2 && planloom sessions send root third --json`
    Then its JSON has:
      | /status | "delivered" |
    And in time `grep third $NOTES/root.heard` succeeds
    And `cut -c14- $NOTES/root.heard` prints "first, second, third"

  Scenario: A merge judges the child's work on its parent's, writes the files, and moves no branch
    Given I have run `echo broken > old.txt; planloom sessions spawn root kid --instructions Paint && git rev-parse HEAD > $NOTES/head`
    And I have run `rm old.txt; sed -i '1i top' log.txt; cd $(at kid); echo end >> log.txt; echo broken > new.txt; git add -f .; git commit -qm Mine`
    When I run `planloom sessions merge kid`
    Then it exits 1
    And `ls` prints "log.txt"
    When I run `echo fine > $(at kid)/new.txt; planloom sessions merge kid --json`
    Then it exits 0
    And its JSON has:
      | /state        | "applied" |
      | /gate/verdict | "passed"  |
    And `cat log.txt new.txt; git status --porcelain; git rev-parse HEAD | cmp - $NOTES/head; ls .planloom` prints "top, start, end, fine,  M log.txt, ?? new.txt, reviewing.md"
    When I run `rm new.txt; planloom sessions merge kid && touch $(at kid)/more && planloom sessions merge kid`
    Then it exits 0
    And `ls` prints "log.txt, more"

  Scenario: An ignored file that a child added by force is merged again, unless the parent has changed it
    Given I have run `echo '*.out' > .gitignore; echo mine > own.out; planloom sessions spawn root kid --instructions Paint`
    And I have run `(cd $(at kid); echo one > a.out; git add -f a.out) && planloom sessions merge kid`
    When I run `echo two > $(at kid)/a.out; planloom sessions merge kid`
    Then it exits 0
    And `cat a.out own.out; git status --porcelain` prints "two, mine, ?? .gitignore"
    When I run `echo edited > a.out; echo three > $(at kid)/a.out; planloom sessions merge kid`
    Then it exits 4
    And `cat a.out` prints "edited"

  Scenario Outline: A merge writes nothing if <what>
    Given I have run `planloom sessions spawn root kid --instructions Paint && echo theirs >> $(at kid)/log.txt && touch $(at kid)/new && <edit>`
    When I run `HERE=$PWD planloom sessions merge kid --test '<test>' --trust-exit-code`
    Then it exits 4
    And `ls; tail -1 log.txt` prints "log.txt, mine"

    Examples:
      | what                             | edit                 | test                       |
      | the two conflict                 | echo mine >> log.txt | true                       |
      | the parent edits that file meanwhile | true             | echo mine >> $HERE/log.txt |

  Scenario: A grandchild is merged into its own parent
    Given I have run `planloom sessions spawn root kid --instructions Go && planloom sessions spawn kid tot --instructions Go && touch $(at tot)/small`
    Then `planloom sessions merge tot >&2; ls; ls $(at kid)` prints "log.txt, log.txt, small"

  Scenario: Neither stopping nor cleaning up discards work
    Given I have run `planloom sessions spawn root kid --instructions Paint && at kid > $NOTES/at && touch $(at kid)/work`
    When I run `planloom sessions stop kid && planloom cancel last && planloom gc && planloom sessions remove kid`
    Then it exits 5
    And it says "has work that is not merged"
    When I run `planloom sessions merge kid && planloom sessions remove kid`
    Then it exits 0
    And `ls; test ! -e $(cat $NOTES/at); planloom sessions list | wc -l` prints "log.txt, work, 1"

  Scenario Outline: Work in <what> is neither half merged nor removed
    Given I have run `git init -q lib && git -C lib -c user.name=A -c user.email=a@b commit -qm One --allow-empty`
    And I have run `planloom sessions spawn root kid --instructions Go && git clone -q lib $(at kid)/<folder> && touch $(at kid)/work $(at kid)/<folder>/work`
    When I run `planloom sessions merge kid`
    Then it exits 5
    And it says "/<folder>, a repository of its own"
    When I run `rm $(at kid)/work; planloom sessions remove kid`
    Then it exits 5
    And `ls; ls $(at kid)/<folder>` prints "lib, log.txt, work"

    Examples:
      | what             | folder |
      | a submodule      | lib    |
      | a new repository | tool   |

  Scenario: A preset's agent starts with the MCP server connected, and cannot approve
    Given the file "../notes/bin/claude":
      """
      #!/bin/sh
      while [ "$1" != --mcp-config ]; do shift; done
      planloom approve last 2> $NOTES/refusal
      cp "$2" $NOTES/servers; cat
      """
    When I run `chmod +x $NOTES/bin/claude; planloom sessions new lead --agent claude`
    Then in time `grep '"mcpServers":{"planloom":.*"args":\["mcp"\]' $NOTES/servers` succeeds
    And `grep -c 'cannot be given from within a session' $NOTES/refusal` prints "1"

  Scenario: gemini finds the MCP server in settings that git ignores
    Given I have run `printf '#!/bin/sh\nexec cat' > $NOTES/bin/gemini; chmod +x $NOTES/bin/gemini`
    When I have run `planloom sessions spawn root kid --instructions Go --agent gemini`
    Then `grep '"mcpServers":{"planloom":.*"args":\["mcp"\]' $(at kid)/.gemini/settings.json` succeeds
    And `planloom sessions diff kid | wc -c; git -C $(at kid) status --porcelain` prints "0"

  Scenario Outline: gemini's settings are not written where the user has a <file>
    Given I have run `printf '#!/bin/sh\nexec cat' > $NOTES/bin/gemini; chmod +x $NOTES/bin/gemini`
    And I have run `mkdir .gemini; echo mine > .gemini/<file>`
    When I have run `planloom sessions new lead --agent gemini`
    Then `ls -A .gemini; cat .gemini/<file>` prints "<file>, mine"

    Examples:
      | file          |
      | settings.json |
      | .gitignore    |

  Scenario: A session starts from a shell that has very many variables
    Given 500 variables with long names
    Then `planloom sessions new crowded` succeeds
