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
    Given I have committed the files "old, gone, tool.sh, swap", of 50 lines each
    And a clone of the repository, to compare with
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
    When I have run `planloom run ../plan.md`
    And <landing>
    Then my files are exactly what the agent makes when it is run by hand in the clone

    Examples:
      | landing                                 |
      | I have run `planloom apply last`        |
      | I have applied the plan's diff with git |

  Scenario Outline: What lands is what the steps did, after a step that <does>
    Given I have committed the files "a/x, a/sub/y", of 3 lines each
    And a clone of the repository, to compare with
    And the agent:
      """
      if [ "$PLANLOOM_STEP" = 2 ]; then exec echo 'NO CHANGE: it is all there'; fi
      <script>
      """
    When I have run `planloom run ../plan.md --apply`
    Then my files are exactly what the agent makes when it is run by hand in the clone

    Examples:
      | does                         | script                      |
      | only deletes a nested folder | rm -r a/sub                 |
      | makes that folder a file     | rm -r a/sub; echo 1 > a/sub |

  Scenario: Each step starts with my ignored Cargo.lock, and a step can make it tracked
    Given the committed file ".gitignore":
      """
      Cargo.lock
      """
    And a file "Cargo.lock" that git ignores, which holds "mine"
    And the plan:
      """
      - [ ] Update
        shell: `cp Cargo.lock first; echo updated > Cargo.lock`
      - [ ] Track
        shell: `cp Cargo.lock second; git add -f Cargo.lock`
      """
    When I have run `planloom run ../plan.md`
    Then it does not say "will not land"
    When I run `planloom diff last`
    Then it says "+mine" on 3 lines

  Scenario Outline: A variable that changes how git reads paths does not change what lands
    Given a clone of the repository, to compare with
    And the agent:
      """
      [ "$PLANLOOM_STEP" = 2 ] && exec echo 'NO CHANGE: it is all there'
      echo more >> log.txt
      echo new > 'new*.txt'
      """
    When I have run `<variable>=1 planloom run ../plan.md --apply`
    Then my files are exactly what the agent makes when it is run by hand in the clone

    Examples:
      | variable              |
      | GIT_LITERAL_PATHSPECS |
      | GIT_GLOB_PATHSPECS    |

  Scenario Outline: An agent's own use of git changes neither its changeset nor the user's repository
    Given I have run `git branch mine`
    And I have added the line "wip" to "log.txt"
    And I have run `git stash`
    And I remember the state of my repository
    And the agent:
      """
      set -e
      echo work > "file-$PLANLOOM_STEP"
      <habit>
      """
    When I have run `planloom run ../plan.md --retries 0`
    Then the state of my repository is as it was
    And git finds no damage in the repository
    When I have run `planloom apply last`
    Then the files that differ from the branch mine are "file-1, file-2"

    Examples:
      | habit                                                                |
      | git add -A; git commit -qm Mine; git tag v1                          |
      | echo more >> log.txt; git stash; git stash clear                     |
      | git switch -C mine; git config user.name Agent                       |
      | git add -A; git reflog expire --expire=now --all; git gc --prune=now |
      | rm -rf .git                                                          |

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
    And git tracks ".gitignore, log.txt"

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
    Then steps 1 and 2 saw the very same files, not new copies
    And my checkout holds "file-1, file-2, log.txt, source"

  Scenario: A failed attempt's diff is kept for the next process
    Given the agent:
      """
      cat > "$NOTES/prompt"
      [ ! -e "$NOTES/mended" ] || cat "$NOTES/prompt" >> "$NOTES/prompts"
      [ -e "$NOTES/mended" ] || { echo halfway > draft; exit 1; }
      [ ! -e draft ] && echo work >> log.txt
      """
    When I run `planloom run ../plan.md --retries 0`
    Then it exits 1
    When I have run `git gc --prune=now`
    And I have left the note "mended"
    And I run `planloom resume last --apply`
    Then it exits 0
    And the text of all prompts has the line "+halfway" once
    And my checkout holds "log.txt"

  Scenario: Work in the user's own checkout is warned of, with its paths
    Given I have created "docs/gone, dirty"
    And I have committed my work as "More"
    And I have written "mine" to "dirty"
    And I have created "untracked"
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
    And the plan's status has the line "…warning: step 2 may have worked in your own checkout, which changed meanwhile: committed, docs/gone, log.txt, new" once
    And the plan's status says "warning" on 1 line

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
      And I have written "secret" to ".env"
      And a program ".venv/bin/tool" that prints "tool", with a link to it at ".venv/bin/link"
      And I have created "notes.txt, build/out"

    Scenario: Steps and the gate get those that match and are ignored, copied once
      Given the agent:
        """
        echo $(cat .env; .venv/bin/link; ls) >> "$NOTES/seen"
        ls -ic --full-time .venv/bin/tool > "$NOTES/times-$PLANLOOM_STEP"
        echo work >> log.txt
        """
      When I have run `planloom run ../plan.md --test 'grep secret .env' --trust-exit-code --apply`
      Then the note "seen" reads "secret tool log.txt, secret tool log.txt"
      And steps 1 and 2 saw the very same files, not new copies

    Scenario Outline: What a step does to them goes nowhere
      Given the agent:
        """
        echo $(cat .env; .venv/bin/link; ls .venv/bin) >> "$NOTES/seen"
        echo work >> log.txt
        <deed>
        """
      When I have run `planloom run ../plan.md --apply`
      Then the note "seen" reads "secret tool link tool, secret tool link tool"
      And the file ".env" reads "secret"
      And the program ".venv/bin/link" still prints "tool"
      And git tracks ".gitignore, log.txt"
      And git has no copy of ".env"

      Examples:
        | deed                                                       |
        | echo terces > .env; rm .venv/bin/link; touch .venv/bin/new |
        | echo > .gitignore; git add -A                              |
        | rm -r .venv/bin; ln -s "$NOTES/../project/.venv/bin" .venv |

    Scenario: A reused worktree follows the user's files and list
      Given the agent:
        """
        echo $(cat .env; ls .venv/bin) >> "$NOTES/seen"
        echo work >> log.txt
        cd "$NOTES/../project"; echo newer > .env; echo .env > .worktreeinclude
        """
      When I have run `planloom run ../plan.md`
      Then the note "seen" reads "secret link tool, newer"

  Rule: Worktrees hold the user's initialised submodules

    Background:
      Given a submodule "third party/lib" that has a submodule "deep", and one called "unused" that is not initialised

    Scenario: Steps and the gate see the commit that the tree names, and may build there
      Given I have committed "ahead" to "file" in the submodule "third party/lib"
      And I have written "dirty" to "third party/lib/deep/file"
      And the agent:
        """
        echo work >> log.txt
        echo $(git status --porcelain; ls unused; cd third*/lib; cat file deep/file; ls *.o) >> "$NOTES/seen"
        cd third*/lib; ls -ic --full-time file deep/file > "$NOTES/times-$PLANLOOM_STEP"
        touch built.o deep/built.o
        """
      When I have run `planloom run ../plan.md --retries 0 --test 'grep deep third*/lib/deep/file' --trust-exit-code --apply`
      Then the note "seen" reads "M log.txt lib deep, M log.txt lib deep"
      And steps 1 and 2 saw the very same files, not new copies
      And the newest 2 commits change only "log.txt"
      And the file "third party/lib/file" reads "ahead"
      And the file "third party/lib/deep/file" reads "dirty"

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
      And I remember the state of my submodules
      When I run `planloom run ../plan.md --json`
      Then its steps are "done x2, done x1"
      And it says "<cause>"
      And the note "seen" reads "lib deep deep file Nest One, lib deep deep file Nest One"
      And the state of my submodules is as it was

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
      Given main names a commit that the submodule "third party/lib" lacks
      And the agent:
        """
        echo work >> log.txt
        """
      When I run `planloom run ../plan.md`
      Then it says "the submodule third party/lib does not have the commit"
      And it says "git submodule update --recursive"
