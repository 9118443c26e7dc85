Feature: Landing in real repositories, rolling back and cleaning up

  Background:
    Given a repository
    And I have written "old" to "sub/keep, gone, other"
    And I have committed my work as "Base"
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
    And I have run `planloom run ../plan.md --test pytest`
    And I have committed a new file "<file>" as "Moved"
    When I run `planloom apply last`
    Then it exits <code>
    And it says "<words>"
    And the newest commits on main are "<log>"
    And my checkout is clean

    Examples:
      | file  | code | words                | log                         |
      | calm  | 0    | applied to main      | Add, Edit, Moved            |
      | rival | 1    | the target has moved | Moved, Add test_it.py, Base |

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
    And the newest commit on main is "Add test_it.py"

    Examples:
      | checks      |
      | collect     |
      | reliability |

  Scenario Outline: An applied plan takes no other target or tests
    Given I have run `planloom run ../plan.md --apply --into review`
    When I run `planloom <command>`
    Then it exits <code>
    And the newest commit on main is "Base"

    Examples:
      | command                  | code |
      | apply last --into review | 0    |
      | apply last --into main   | 5    |
      | resume last --into main  | 5    |
      | resume last --test false | 5    |

  Scenario: A conflict with the target waits until it is settled
    Given I have run `planloom run ../plan.md`
    And I have added the line "theirs" to "log.txt"
    And I have committed my work as "Moved"
    When I run `planloom apply last`
    Then it exits 4
    And it says "conflicts with it in log.txt"
    And my checkout is clean
    And no conflict is marked in my files or in planloom's
    When I have run `git revert --no-edit HEAD`
    And I run `planloom resume last`
    Then it exits 0
    And the file "log.txt" reads "start, more"

  Scenario: Work beside the plan survives Apply and rollback
    Given I have written "staged" to "other"
    And I have run `git add other`
    And I have written "unstaged" to "other"
    And I have written "loose" to "loose"
    And a file "secret" that git ignores, which holds "secret"
    And I have run `planloom run ../plan.md --apply`
    When I run `planloom rollback last`
    Then it exits 0
    And git's status is "MM other, ?? loose"
    And the staged version of "other" reads "staged"
    And the file "other" reads "unstaged"
    And the file "loose" reads "loose"
    And the file "secret" reads "secret"

  Scenario Outline: What is in the way is named, and nothing is touched
    Given I have run `planloom run ../plan.md`
    And <work>
    And I remember the state of my checkout
    When I run `planloom apply last`
    Then it exits 4
    And it says "<named>"
    And the state of my checkout is as it was

    Examples:
      | work                                                   | named    |
      | an edit to "log.txt" is staged, and is not in the file | log.txt  |
      | I have written "mine" to "gone"                        | : gone   |
      | I have written "mine" to "new.txt"                     | new.txt  |
      | a file "new.txt" that git ignores, which holds "mine"  | new.txt  |
      | I am half way through a merge                          | a merge  |
      | I am half way through a rebase                         | a rebase |

  Scenario Outline: It lands and rolls back in any kind of checkout
    Given <setup>
    When I run `planloom -C <from> run "$PWD/../plan.md" --apply --into <branch>`
    Then it exits 0
    And the file "new.txt" on <branch> in the folder "<at>" reads "new"
    And the checkout "<at>" is clean
    When I run `planloom -C <from> rollback last`
    Then it exits 0
    And the newest 3 commits on <branch> in the folder "<at>" cancel out
    And the checkout "<at>" is clean

    Examples:
      | setup                                                         | from | branch | at   |
      | I change nothing                                              | sub  | main   | .    |
      | I have run `git worktree add -b side ../w`                    | ../w | side   | ../w |
      | I have run `git worktree add -b side ../w`                    | .    | side   | ../w |
      | I have run `git branch side`                                  | .    | side   | .    |
      | I have run `git clone --depth 1 "file://$PWD" ../w`           | ../w | main   | ../w |
      | I have run `git sparse-checkout set --no-cone /sub`           | .    | main   | .    |
      | I have run `git sparse-checkout set --sparse-index elsewhere` | .    | main   | .    |
      | the repository has a submodule                                | .    | main   | .    |
      | git does not know who I am                                    | .    | main   | .    |

  Scenario: Settings for diffs, and hooks other than pre-commit, change nothing
    Given these git settings:
      | diff.external         | false  |
      | diff.noprefix         | true   |
      | diff.renames          | copies |
      | diff.ignoreSubmodules | all    |
      | color.ui              | always |
      | grep.patternType      | fixed  |
    And the hooks "commit-msg, post-checkout, post-index-change, reference-transaction", which all refuse
    When I have run `planloom run ../plan.md --apply`
    Then the plan's diff shows "+++ b/new.txt"
    When I run `planloom rollback last`
    Then it exits 0
    And it says "rolled back: by"
    And no hook has run

  Scenario: A detached HEAD asks for a branch
    Given I have run `git switch -q --detach`
    When I run `planloom run ../plan.md --apply`
    Then it exits 2
    And it says "--into"

  @needs-ssh-keygen
  Scenario: Commits have the user's name and signature
    Given I sign my commits with an SSH key
    When I have run `planloom run ../plan.md --apply`
    And I have run `planloom rollback last`
    Then the newest 3 commits have me as author and committer, and a good signature

  Scenario: Files that already hold the plan's work are in nobody's way
    Given I have run `planloom run ../plan.md`
    And I have run `git commit --allow-empty -m Moved`
    And I have applied and staged the plan's diff with git
    When I run `planloom apply last`
    Then it exits 0
    And the newest commits on main are "Add, Edit, Moved"
    And my checkout is clean

  Scenario: A rollback is one commit on top of later work, and happens once
    Given I have run `planloom run ../plan.md --apply`
    And I have written "later" to "other"
    And I have committed my work as "Later"
    When I run `planloom rollback last --json`
    Then it exits 0
    And its JSON has:
      | /state | "applied" |
    And my checkout is clean
    And the file "log.txt" reads "start"
    And the file "other" reads "later"
    And my checkout holds "gone, log.txt, other, sub"
    And the plan is recorded as rolled back by the newest commit
    When I have written "new" to "new.txt"
    And I have committed my work as "Again"
    And I have run `planloom gc`
    And I have run `planloom rollback last`
    Then the newest commits on main are:
      | Again                  |
      | Revert "Change things" |
      | Later                  |

  Scenario Outline: A rollback that cannot be made touches nothing
    Given I have run `planloom run ../plan.md <flag>`
    And <then>
    And I remember the state of my checkout
    When I run `planloom rollback last`
    Then it exits <code>
    And it says "<said>"
    And the state of my checkout is as it was

    Examples:
      | flag     | then                                 | code | said                 |
      | --squash | I change nothing                     | 5    | not applied          |
      | --apply  | I have written "mine" to "new.txt"   | 4    | in the way: new.txt  |
      | --apply  | I have committed "mine" to "new.txt" | 4    | rollback in new.txt  |
      | --apply  | I have run `git reset --hard HEAD~2` | 0    | Nothing to roll back |

  Scenario Outline: A rollback that is killed is finished by the next
    Given I have run `planloom run ../plan.md --apply`
    When I run `planloom rollback last`, and it is killed as it calls git with "<before>"
    Then it exits 137
    When I have run `git gc --prune=now`
    And I have run `planloom rollback last`
    Then the newest 3 commits on main cancel out
    And my checkout is clean
    And the newest commits on main are:
      | Revert "Change things" |
      | Add                    |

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
    And planloom's home holds nothing but locks
    When I have run `git gc -q --prune=now`
    And I run `planloom diff last 1`
    Then it exits 5
    And it says "which gc does not keep"
    And the plan's diff changes 3 files
    When I have run `planloom rollback last`
    Then the file "gone" reads "old"

  Scenario: gc keeps unapplied work, and what belongs elsewhere
    Given I have run `git clone . ../w`
    And I have run `planloom -C ../w --store "$PWD/.git/planloom/state.db" run ../plan.md --apply`
    And I have run `planloom --store ../other.db run ../plan.md --into side --apply`
    And I have run `planloom run ../plan.md`
    And I have run `planloom run ../plan.md`
    And I have run `planloom cancel last`
    And I remember the list of refs
    When I have run `planloom gc`
    And I have run `git gc --prune=now`
    Then the list of refs is as it was
    And the diff of step 1 shows "more"
    And planloom's home holds the folders of 3 plans
    And planloom's home holds the steps' worktrees of 1 repository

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
    And I have written "changed" to "other"
    And `planloom gate --test pytest` is running
    And in time there is a note "started"
    When I run `planloom gc`
    Then it exits 0
    And the output matches the snapshot "gc_with_nothing_to_remove"
    When I have left the note "go"
    And it has ended
    Then it exits 0
    When I run `planloom gc`
    Then it says "/baselines/"
    And planloom's home holds nothing but locks

  Scenario: git gc takes nothing from an unfinished plan whose branch is gone
    Given I have run `git switch -c work`
    And I have written "mine" to "other"
    And I have committed my work as "Doomed"
    And I have run `planloom new ../plan.md --into work`
    And I have run `git switch main`
    And I have run `git branch -D work`
    When I have run `planloom strategize last` after git has pruned all that it can
    And I have run `planloom execute last` after git has pruned all that it can
    And I have run `planloom apply last` after git has pruned all that it can
    Then the newest commits on work are "Add, Edit, Doomed"
