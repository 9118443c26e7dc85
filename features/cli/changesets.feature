Feature: Worktrees and changesets
  A step sees what the project needs, and its changeset holds its own work and nothing else.

  Background:
    Given a repository
    And the committed file ".gitignore":
      """
      .env
      .venv/
      build/
      """
    And the plan:
      """
      - [ ] First
      - [ ] Second
      """

  Scenario Outline: Every kind of file arrives as it was written
    Given I have run `for name in old gone tool.sh swap; do seq 50 > $name; done; git add -A; git commit -qm More; git clone -q . ../expected`
    And the agent:
      """
      [ "$PLANLOOM_STEP" = 2 ] && exec echo 'NO CHANGE: it is all there'
      printf '\000\377\r\n\001' > binary
      ln -s log.txt link; ln -s /nowhere dangling
      chmod +x tool.sh
      mv old new; rm gone swap
      mkdir swap; touch swap/empty
      for name in 'a space' "$(printf 'two\nlines')" 'שלום-日本' -dash ':(top)*' 'q"\'; do
        echo odd > "./$name"
      done
      """
    When I have run `planloom run ../plan.md && <landing>`
    And I have run `cd ../expected && sh "$NOTES/agent.sh" && git add -A`
    Then `git add -A && test "$(git write-tree)" = "$(git -C ../expected write-tree)"` succeeds

    Examples:
      | landing                         |
      | planloom apply last             |
      | planloom diff last \| git apply |

  Scenario Outline: An agent's own use of git changes neither its changeset nor the user's repository
    Given I have run `git branch mine && echo wip >> log.txt && git stash -q`
    And the file "../state.sh":
      """
      git stash list; git for-each-ref refs/heads refs/tags; git symbolic-ref HEAD; cat .git/config
      """
    And the agent:
      """
      set -e
      echo work > "file-$PLANLOOM_STEP"
      <habit>
      """
    When I have run `sh ../state.sh > ../before && planloom run ../plan.md --retries 0`
    Then `sh ../state.sh | cmp - ../before && git fsck` succeeds
    And `planloom apply last >&2 && git diff --name-only mine` prints "file-1, file-2"

    Examples:
      | habit                                                           |
      | git add -A; git commit -qm Mine; git tag v1                     |
      | echo more >> log.txt; git stash; git stash clear                |
      | git switch -C mine; git config user.name Agent                  |
      | git add -A; git reflog expire --expire=now --all; git gc --prune=now |
      | rm -rf .git                                                     |

  Scenario Outline: A nested repository fails the attempt by name, and is gone for the next
    Given the agent:
      """
      [ -e vendor ] && exit 1
      echo work >> log.txt
      [ -e "$NOTES/again" ] && exit
      touch "$NOTES/again"; git init -q vendor; cd vendor; touch file
      <more>
      """
    When I run `planloom run ../plan.md --apply --json`
    Then its steps are "done x2, done x1"
    And it says "cannot keep the step's files"
    And it says "vendor"
    And `git ls-files` prints ".gitignore, log.txt"

    Examples:
      | more                                                          |
      | true                                                          |
      | git add -A; git -c user.name=A -c user.email=a@b commit -m In |

  Scenario: Ignored files stay out, and a cache that is kept stays as it was
    Given the agent:
      """
      mkdir -p build; [ -e build/out ] || echo built > build/out
      [ "$PLANLOOM_STEP" = 1 ] && echo source > source
      ls -i --full-time "$PWD/log.txt" source build/out > "$NOTES/times-$PLANLOOM_STEP"
      touch "file-$PLANLOOM_STEP"
      """
    When I have run `planloom run ../plan.md --keep build --apply`
    Then `cmp "$NOTES/times-1" "$NOTES/times-2"` succeeds
    And `ls` prints "file-1, file-2, log.txt, source"

  Scenario: A failed attempt's diff is kept for the next process
    Given the agent:
      """
      cat > "$NOTES/prompt"
      [ -e "$NOTES/mended" ] || { echo halfway > draft; exit 1; }
      [ ! -e draft ] && echo work >> log.txt
      """
    When I run `planloom run ../plan.md --retries 0`
    Then it exits 1
    When I run `git gc -q --prune=now; touch "$NOTES/mended"; echo 'cat "$NOTES/prompt" >> "$NOTES/all"' >> "$NOTES/agent.sh"; planloom resume last --apply`
    Then it exits 0
    And `grep -x +halfway "$NOTES/all"; ls` prints "+halfway, log.txt"

  Scenario: Work in the user's own checkout is warned of, with its paths
    Given I have run `mkdir docs; touch docs/gone dirty; git add -A; git commit -qm More; echo mine > dirty; touch untracked`
    And the agent:
      """
      [ "$PLANLOOM_STEP" = 1 ] && exec touch proper
      cd "$NOTES/../project"
      echo astray >> log.txt; touch new committed .env; rm docs/gone
      git add committed; git commit -qm Astray
      echo 'NO CHANGE: I worked elsewhere'
      """
    When I run `planloom run ../plan.md`
    Then it says "done: Second; warning: it may have worked in your own checkout"
    And `planloom status last | grep -o 'warning.*'` prints "warning: step 2 may have worked in your own checkout, which changed meanwhile: committed, docs/gone, log.txt, new"

  Scenario: The user may work beside a step that changes something, and before one that does not
    Given the agent:
      """
      [ "$PLANLOOM_STEP" = 2 ] && exec echo 'NO CHANGE: it is all there'
      touch proper "$NOTES/../project/mine"
      """
    When I run `planloom run ../plan.md`
    Then it says "changed nothing: step 2"
    And it does not say "your own checkout"

  Rule: .worktreeinclude brings ignored files

    Background:
      Given the file ".worktreeinclude":
        """
        .env
        .venv/
        !*.log
        notes.txt
        """
      And I have run `mkdir -p .venv/bin build; echo secret > .env; echo 'echo tool' > .venv/bin/tool; chmod +x .venv/bin/tool; ln -s tool .venv/bin/link; touch notes.txt build/out`

    Scenario: Steps and the gate get those that match and are ignored, copied once
      Given the agent:
        """
        echo $(cat .env; .venv/bin/link; ls) >> "$NOTES/seen"
        ls -ic --full-time .venv/bin/tool > "$NOTES/times-$PLANLOOM_STEP"
        echo work >> log.txt
        """
      When I have run `planloom run ../plan.md --test 'grep secret .env' --trust-exit-code --apply`
      Then `cat "$NOTES/seen"` prints "secret tool log.txt, secret tool log.txt"
      And `cmp "$NOTES/times-1" "$NOTES/times-2"` succeeds

    Scenario Outline: What a step does to them goes nowhere
      Given the agent:
        """
        echo $(cat .env; .venv/bin/link; ls .venv/bin) >> "$NOTES/seen"
        echo work >> log.txt
        <deed>
        """
      When I have run `planloom run ../plan.md --apply`
      Then `cat "$NOTES/seen"` prints "secret tool link tool, secret tool link tool"
      And `cat .env; .venv/bin/link` prints "secret, tool"
      And `git ls-files` prints ".gitignore, log.txt"
      And `! git cat-file -e $(git hash-object .env)` succeeds

      Examples:
        | deed                                                    |
        | echo terces > .env; rm .venv/bin/link; touch .venv/bin/new |
        | echo > .gitignore; git add -A                           |
        | rm -r .venv/bin; ln -s "$NOTES/../project/.venv/bin" .venv |

    Scenario: A reused worktree follows the user's files and list
      Given the agent:
        """
        echo $(cat .env; ls .venv/bin) >> "$NOTES/seen"
        echo work >> log.txt
        cd "$NOTES/../project"; echo newer > .env; echo .env > .worktreeinclude
        """
      When I have run `planloom run ../plan.md`
      Then `cat "$NOTES/seen"` prints "secret link tool, newer"

  Rule: Worktrees hold the user's initialised submodules

    Background:
      Given the file "../submodules.sh":
        """
        set -e
        git() { command git -c protocol.file.allow=always -c user.name=A -c user.email=a@b "$@"; }
        for name in deep lib unused; do
          git init -q ../$name
          (cd ../$name; echo $name > file; echo '*.o' > .gitignore; git add -A; git commit -qm One)
        done
        (cd ../lib; git submodule add ../deep; git commit -qm Nest)
        git submodule add ../lib 'third party/lib'; git submodule add ../unused; git commit -qm Use
        git submodule update --init --recursive; git submodule deinit unused
        rm -rf ../deep ../lib ../unused
        """
      And I have run `sh ../submodules.sh`

    Scenario: Steps and the gate see the commit that the tree names, and may build there
      Given I have run `cd third*/lib; echo ahead > file; git -c user.name=A -c user.email=a@b commit -qam Ahead; echo dirty > deep/file`
      And the agent:
        """
        echo work >> log.txt
        echo $(git status --porcelain; ls unused; cd third*/lib; cat file deep/file; ls *.o) >> "$NOTES/seen"
        cd third*/lib; ls -ic --full-time file deep/file > "$NOTES/times-$PLANLOOM_STEP"
        touch built.o deep/built.o
        """
      When I have run `planloom run ../plan.md --retries 0 --test 'grep deep third*/lib/deep/file' --trust-exit-code --apply`
      Then `cat "$NOTES/seen"` prints "M log.txt lib deep, M log.txt lib deep"
      And `cmp "$NOTES/times-1" "$NOTES/times-2"` succeeds
      And `git diff --name-only HEAD~2 HEAD; cat third*/lib/file third*/lib/deep/file` prints "log.txt, ahead, dirty"

    Scenario Outline: A change inside one fails the attempt by name, and the next starts clean
      Given the agent:
        """
        echo work >> log.txt
        [ "$PLANLOOM_STEP" = 2 ] && exit
        cd third*/lib
        echo $(cat file deep/file; ls; git log --format=%s) >> "$NOTES/seen"
        [ "$PLANLOOM_ATTEMPT" = 2 ] && exit
        <deed>
        """
      And I have run `find .git/modules third* -type f -exec cksum {} + > ../before`
      When I run `planloom run ../plan.md --json`
      Then its steps are "done x2, done x1"
      And it says "<cause>"
      And `cat "$NOTES/seen"` prints "lib deep deep file Nest One, lib deep deep file Nest One"
      And `find .git/modules third* -type f -exec cksum {} + | cmp - ../before` succeeds

      Examples:
        | deed                                | cause                                                  |
        | echo edit > file                    | lib/file is inside the submodule third party/lib       |
        | touch new                           | lib/new is inside the submodule third party/lib        |
        | rm deep/file                        | deep/file is inside the submodule third party/lib/deep |
        | rm -rf deep                         | lib/deep is inside the submodule third party/lib       |
        | echo edit > file; git commit -am In | lib/file is inside the submodule third party/lib       |
        | git commit --allow-empty -m In      | the submodule third party/lib is at another commit     |
        | touch ../../unused/new              | unused/new is inside the submodule unused              |

    Scenario: A commit that the user's submodule lacks is a clear error
      Given I have run `git update-index --cacheinfo "160000,$(git rev-parse HEAD),third party/lib" && git commit -qm Bump`
      And the agent:
        """
        echo work >> log.txt
        """
      When I run `planloom run ../plan.md`
      Then it says "the submodule third party/lib does not have the commit"
      And it says "git submodule update --recursive"
