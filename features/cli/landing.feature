Feature: Landing in real repositories, rolling back and cleaning up

  Background:
    Given a repository
    And I have run `mkdir sub; for f in sub/keep gone other; do echo old > $f; done; git add -A; git commit -qm Base`
    And the plan:
      """
      # Change things
      - [ ] Edit
        shell: `echo more >> log.txt; rm gone`
      - [ ] Add
        shell: `echo new > new.txt`
      """

  @needs-pytest
  Scenario Outline: A moved target is replayed and gated again
    Given the committed file "test_it.py":
      """
      import os
      def test_it():
          assert not (os.path.exists("new.txt") and os.path.exists("rival"))
      """
    And I have run `planloom run ../plan.md --test pytest && touch <file> && git add -A && git commit -qm Moved`
    When I run `planloom apply last`
    Then it exits <code>
    And `git log -3 --format=%s; git status --porcelain` prints "<log>"

    Examples:
      | file  | code | log                         |
      | calm  | 0    | Add, Edit, Moved            |
      | rival | 1    | Moved, Add test_it.py, Base |

  @needs-pytest
  Scenario Outline: No choice of checks lands failing tests
    Given the committed file "test_it.py":
      """
      import os
      def test_it():
          assert not os.path.exists("new.txt")
      """
    When I run `planloom run ../plan.md --test pytest --checks <checks> --apply`
    Then it exits 1
    And `git log -1 --format=%s` prints "Add test_it.py"

    Examples:
      | checks      |
      | collect     |
      | reliability |

  Scenario Outline: An applied plan takes no other target or tests
    Given I have run `planloom run ../plan.md --apply --into review`
    When I run `planloom <command>`
    Then it exits <code>
    And `git log -1 --format=%s main` prints "Base"

    Examples:
      | command                  | code |
      | apply last --into review | 0    |
      | apply last --into main   | 5    |
      | resume last --into main  | 5    |
      | resume last --test false | 5    |

  Scenario: A conflict with the target waits until it is settled
    Given I have run `planloom run ../plan.md && echo theirs >> log.txt && git commit -qam Moved`
    When I run `planloom apply last`
    Then it exits 4
    And it says "conflicts with it in log.txt"
    And `git status --porcelain; ! grep -r '<<<<<<<' . "$PLANLOOM_HOME" --exclude-dir=.git` prints ""
    When I run `git revert --no-edit HEAD && planloom resume last`
    Then it exits 0
    And `cat log.txt` prints "start, more"

  Scenario: Work beside the plan survives Apply and rollback
    Given I have run `echo staged > other; git add other; echo unstaged > other; echo loose > loose; echo secret | tee secret > .git/info/exclude`
    When I run `planloom run ../plan.md --apply && planloom rollback last`
    Then it exits 0
    And `git status --porcelain; git show :other; cat other loose secret` prints "MM other, ?? loose, staged, unstaged, loose, secret"

  Scenario Outline: What is in the way is named, and nothing is touched
    Given I have run `planloom run ../plan.md; <work>; (git rev-parse main; cksum .git/index; grep -r . *) > "$NOTES/before"`
    When I run `planloom apply last`
    Then it exits 4
    And it says "<named>"
    And `(git rev-parse main; cksum .git/index; grep -r . *) | cmp - "$NOTES/before"` succeeds

    Examples:
      | work                                                                      | named    |
      | echo mine > log.txt; git add log.txt; echo start > log.txt                | log.txt  |
      | echo mine > gone                                                          | : gone   |
      | echo mine > new.txt                                                       | new.txt  |
      | echo mine > new.txt; echo new.txt > .git/info/exclude                     | new.txt  |
      | git merge --no-ff --no-commit $(git commit-tree -p @ -m Side '@^{tree}')  | a merge  |
      | GIT_SEQUENCE_EDITOR='echo break >' git rebase -i HEAD                     | a rebase |

  Scenario Outline: It lands and rolls back in any kind of checkout
    Given I have run `<setup>`
    When I run `planloom -C <from> run "$PWD/../plan.md" --apply --into <branch>`
    Then it exits 0
    And `cd <at>; git show <branch>:new.txt; git status --porcelain` prints "new"
    When I run `planloom -C <from> rollback last`
    Then it exits 0
    And `cd <at>; git diff-tree -r <branch>~3 <branch>; git status --porcelain` prints ""

    Examples:
      | setup                                                                                     | from | branch | at   |
      | true                                                                                      | sub  | main   | .    |
      | git worktree add -b side ../w                                                             | ../w | side   | ../w |
      | git worktree add -b side ../w                                                             | .    | side   | ../w |
      | git branch side                                                                           | .    | side   | .    |
      | git clone --depth 1 "file://$PWD" ../w                                                    | ../w | main   | ../w |
      | git sparse-checkout set --no-cone /sub                                                    | .    | main   | .    |
      | git sparse-checkout set --sparse-index elsewhere                                          | .    | main   | .    |
      | git clone . ../m; git -c protocol.file.allow=always submodule add ../m; git commit -m Sub | .    | main   | .    |
      | git config --remove-section user; git config user.useConfigOnly true                      | .    | main   | .    |

  Scenario: Settings for diffs, and hooks other than pre-commit, change nothing
    Given I have run `for s in diff.external=false diff.noprefix=true diff.renames=copies diff.ignoreSubmodules=all color.ui=always grep.patternType=fixed; do git config ${s%=*} ${s#*=}; done`
    And I have run `mkdir -p .git/hooks; for h in commit-msg post-checkout post-index-change reference-transaction; do printf '#!/bin/sh\ntouch "$NOTES/hook"; exit 1\n' > .git/hooks/$h; chmod +x .git/hooks/$h; done`
    When I run `planloom run ../plan.md --apply && planloom diff last && planloom rollback last`
    Then it exits 0
    And it says "+++ b/new.txt"
    And it says "rolled back: by"
    And `ls "$NOTES"` prints ""

  Scenario: A detached HEAD asks for a branch
    When I run `git switch -q --detach; planloom run ../plan.md --apply`
    Then it exits 2
    And it says "--into"

  Scenario: Commits have the user's name and signature
    Given I have run `ssh-keygen -qt ed25519 -N '' -f "$NOTES/key" && echo "dev@example.com $(cat "$NOTES/key.pub")" > "$NOTES/signers"`
    And I have run `git config gpg.format ssh; git config commit.gpgSign true; git config user.signingKey "$NOTES/key"; git config gpg.ssh.allowedSignersFile "$NOTES/signers"`
    When I have run `planloom run ../plan.md --apply && planloom rollback last`
    Then `git log -3 --format='%an %cn %G?'` prints "Dev Dev G, Dev Dev G, Dev Dev G"

  Scenario: Files that already hold the plan's work are in nobody's way
    Given I have run `planloom run ../plan.md && git commit --allow-empty -m Moved && planloom diff last | git apply --index`
    When I run `planloom apply last`
    Then it exits 0
    And `git log -3 --format=%s; git status --porcelain` prints "Add, Edit, Moved"

  Scenario: A rollback is one commit on top of later work, and happens once
    Given I have run `planloom run ../plan.md --apply && echo later > other && git commit -am Later`
    When I run `planloom rollback last --json`
    Then it exits 0
    And its JSON has:
      | /state | "applied" |
    And `git status --porcelain; cat log.txt other; ls` prints "start, later, gone, log.txt, other, sub"
    And `planloom status last --json | grep "rolled_back.*$(git rev-parse HEAD)"` succeeds
    When I have run `echo new > new.txt; git add -A; git commit -m Again; planloom gc && planloom rollback last`
    Then `git log -3 --format=%s` prints "Again, Revert "Change things", Later"

  Scenario Outline: A rollback that cannot be made touches nothing
    Given I have run `planloom run ../plan.md <then>; (git rev-parse main; cksum .git/index; grep -r . *) > "$NOTES/before"`
    When I run `planloom rollback last`
    Then it exits <code>
    And it says "<said>"
    And `(git rev-parse main; cksum .git/index; grep -r . *) | cmp - "$NOTES/before"` succeeds

    Examples:
      | then                                              | code | said                 |
      | --squash                                          | 5    | not applied          |
      | --apply; echo mine > new.txt                      | 4    | in the way: new.txt  |
      | --apply; echo mine > new.txt; git commit -am Mine | 4    | rollback in new.txt  |
      | --apply; git reset --hard HEAD~2                  | 0    | Nothing to roll back |

  Scenario Outline: A rollback that is killed is finished by the next
    Given I have run `planloom run ../plan.md --apply`
    And I have run `printf '#!/bin/sh\ncase "$*" in *"<before>"*) kill -9 $PPID; exit 1;; esac\nexec %s "$@"\n' "$(command -v git)" > "$NOTES/git"; chmod +x "$NOTES/git"`
    When I run `PATH="$NOTES:$PATH" planloom rollback last; exit $?`
    Then it exits 137
    When I have run `git gc --prune=now && planloom rollback last`
    Then `git diff HEAD~3; git status --porcelain; git log -2 --format=%s` prints "Revert "Change things", Add"

    Examples:
      | before         |
      | update-ref     |
      | checkout-index |
      | update-ref -m  |

  Scenario: After gc an applied plan can still be read and rolled back
    Given I have run `planloom run ../plan.md --squash --apply`
    When I run `planloom gc --json`
    Then its JSON has:
      | /pins | 2 |
    And `find "$PLANLOOM_HOME" -type f ! -name '*.lock'` prints ""
    When I run `git gc -q --prune=now; planloom diff last 1`
    Then it exits 5
    And it says "which gc does not keep"
    And `planloom diff last | grep -c '^diff'; planloom rollback last >&2; cat gone` prints "3, old"

  Scenario: gc keeps unapplied work, and what belongs elsewhere
    Given I have run `git clone . ../w && planloom -C ../w --store "$PWD/.git/planloom/state.db" run ../plan.md --apply`
    And I have run `planloom --store ../other.db run ../plan.md --into side --apply`
    And I have run `planloom run ../plan.md && planloom run ../plan.md && planloom cancel last`
    When I have run `git for-each-ref > "$NOTES/refs"; planloom gc && git gc --prune=now`
    Then `git for-each-ref | cmp - "$NOTES/refs" && planloom diff last 1 | grep more` succeeds
    And `cd "$PLANLOOM_HOME"; ls plans | grep -c .; ls -d worktrees/*/step/0 | grep -c .` prints "3, 1"

  @needs-pytest
  Scenario: gc spares a running gate, and removes what a finished one left
    Given the committed file "test_it.py":
      """
      import os, time
      def test_it():
          open(os.environ["NOTES"] + "/started", "w")
          while not os.path.exists(os.environ["NOTES"] + "/go"):
              time.sleep(0.05)
          assert os.path.exists("log.txt")
      """
    And I have run `echo changed > other`
    And `planloom gate --test pytest` is running
    And in time `test -e "$NOTES/started"` succeeds
    Then `planloom gc; touch "$NOTES/go"` prints "Removed 0 pins and 0 paths"
    And it has ended
    And it exits 0
    When I run `planloom gc`
    Then it says "/baselines/"
    And `find "$PLANLOOM_HOME" -type f ! -name '*.lock'` prints ""

  Scenario: git gc takes nothing from an unfinished plan whose branch is gone
    Given I have run `git switch -c work; echo mine > other; git commit -am Doomed; planloom new ../plan.md --into work; git switch main; git branch -D work`
    When I run `for phase in strategize execute apply; do git reflog expire --expire=now --all; git gc --prune=now; planloom $phase last || exit; done`
    Then it exits 0
    And `git log -3 --format=%s work` prints "Add, Edit, Doomed"
