Feature: The user's work survives

  Background:
    Given a repository

  Rule: Apply loses nothing, and leaves nothing half written

    Background:
      Given a plan whose step runs `echo plan > log.txt; echo new > new.txt`
      And I have run `planloom run ../plan.md`

    Scenario: An edit that is saved between Apply's check and its write is given back
      Given whenever git is called with "checkout-index", `echo mine >> log.txt` happens first
      When I run `planloom apply last`
      Then it exits 4
      And it says "you saved log.txt as Apply wrote there"
      And the file "log.txt" reads "start, mine"
      And git's status is " M log.txt"
      When git works again
      And I have run `git stash`
      And I have run `planloom resume last`
      Then the file "log.txt" reads "plan"
      And my checkout is clean

    Scenario: If a write fails half way, the files are put back, and `resume` finishes
      Given whenever git is called with "--index-info", `! grep -q plan log.txt` happens first
      When I run `planloom apply last`
      Then it exits 6
      And the file "log.txt" reads "start"
      And my checkout is clean
      When git works again
      And I have run `planloom resume last`
      Then the work has landed

    Scenario: A stale lock on the branch is found before anything is written
      Given I have created ".git/refs/heads/main.lock"
      When I run `planloom apply last`
      Then it exits 4
      And it says "main.lock"
      And my checkout is clean
      When I have deleted ".git/refs/heads/main.lock"
      And I have run `planloom resume last`
      Then the work has landed

    Scenario: Edits in a checkout that were not amended hold Apply back
      Given I have written "fixed" to "new.txt" in the plan's checkout
      When I run `planloom apply last`
      Then it exits 4
      And it says "holds edits that were not amended"
      When I have run `planloom amend last`
      And I have run `planloom apply last`
      Then the file "new.txt" reads "fixed"

    Scenario: Apply does not say "applied" of work that the branch has lost
      Given I have run `planloom apply last`
      And I have run `git reset --hard HEAD~`
      When I run `planloom apply last`
      Then it exits 5
      And it says "main no longer holds the plan's work"
      And it does not say "state: applied"

    Scenario: Work that was squashed is still there
      Given I have run `planloom apply last`
      And I have run `git commit --amend -m Squashed`
      Then `planloom apply last` succeeds

  Rule: A fault is never taken for a deletion

    Scenario: A file that git fails to read is not missing
      Given the committed file "plan.md":
        """
        - [ ] Work
        """
      And I have run `planloom new plan.md --agent-cmd 'echo "- [x] Work" > plan.md; touch work'`
      And I have run `planloom strategize last`
      And whenever git is called with "cat-file blob", `false` happens first
      When I run `planloom resume last --apply`
      Then it exits 6
      And the file "plan.md" reads "- [ ] Work"

    Scenario Outline: A worktree that is wiped from outside fails the attempt
      Given a plan whose step runs `touch work; [ $PLANLOOM_ATTEMPT = 2 ] || find <folder> -type f -delete`
      When I run `planloom run ../plan.md --retry-delay 1ms --apply`
      Then it says "was damaged"
      And the branch holds the files "log.txt, work"

      Examples:
        | folder |
        | .      |
        | ..     |

    Scenario Outline: A worktree with a read-only <thing> is replaced
      Given the committed file "src/a":
        """
        a
        """
      And a plan whose step runs `touch work; chmod a-w <path>`
      And I have run `planloom run ../plan.md`
      And a plan whose step runs `find src -perm -u+w | sort > writable`
      When I run `planloom run ../plan.md --apply`
      Then the file "writable" reads "src, src/a"

      Examples:
        | thing  | path  |
        | folder | src   |
        | file   | src/a |

  Rule: Ignored files are not lost in silence

    Background:
      Given the committed file ".gitignore":
        """
        lib/
        *.pyc
        """

    Scenario: A new ignored file is named, and a cache is not
      Given a plan whose step runs `mkdir lib __pycache__; touch work lib/util.sh __pycache__/a.pyc`
      When I run `planloom run ../plan.md --json`
      Then its JSON has:
        | /steps/0/warnings | ["wrote files that git ignores, which will not land: lib/util.sh"] |
      When I run `planloom report last`
      Then it says "lib/util.sh"

    Scenario: One that the step adds by force is carried
      Given a plan whose step runs `mkdir lib; touch lib/util.sh lib/other; git add -f lib/util.sh`
      When I run `planloom run ../plan.md --apply`
      Then the branch holds the files ".gitignore, lib/util.sh, log.txt"

    @needs-tmux
    Scenario: A session is not removed while it has ignored files of its own making
      Given I have run `planloom sessions new lead --agent-cmd cat`
      And the file "../notes/child.sh":
        """
        mkdir lib; touch lib/results "$NOTES/made"; cat
        """
      And I have run `planloom sessions spawn lead kid --instructions Go --agent-cmd 'sh "$NOTES/child.sh"'`
      And in time there is a note "made"
      When I run `planloom sessions remove kid`
      Then it exits 5
      And it says "lib/results"

  Rule: A repository gets what plain git would give it

    Scenario: Files are written by the attributes that the plan itself adds
      Given a plan whose step runs `echo '*.bat text eol=crlf' > .gitattributes; echo a > -.bat`
      When I run `planloom run ../plan.md --apply`
      Then "-.bat" has 1 line that ends in CRLF
      And my checkout is clean

    Scenario: core.fileMode=false describes my checkout, and not the worktree
      Given I have run `git config core.fileMode false`
      And a plan whose step runs `touch run.sh; chmod +x run.sh`
      When I run `planloom run ../plan.md --apply`
      Then "run.sh" is committed as executable

    Scenario: core.ignoreCase does too
      Given I have run `git config core.ignoreCase true`
      And a plan whose step runs `mv log.txt Log.txt`
      When I run `planloom run ../plan.md --apply`
      Then the branch holds the files "Log.txt"

    Scenario: A step's own git uses my filters
      Given the committed file "private" is encrypted by a filter of the repository's own
      And a plan whose step runs `echo more >> private; git stash -q; cp private copy`
      When I run `planloom run ../plan.md --retries 0 --apply`
      Then the file "copy" reads "plain"
      And the file "private" reads "plain"

    Scenario: A step can read the history of a partial clone, and cannot push
      Given a clone of it that has only the newest files' contents
      And a plan whose step runs `git blame log.txt && ! git push origin HEAD:other`
      When I run `planloom run ../../plan.md --read-only --retries 0`
      Then it exits 0

    @needs-git-lfs
    Scenario: A finished step's large file outlasts `git lfs prune`
      Given Git LFS tracks "*.bin"
      And a plan whose step runs `echo large > model.bin`
      And I have run `planloom run ../plan.md`
      And I have run `git lfs prune --recent`
      When I run `planloom apply last`
      Then the file "model.bin" reads "large"

    @needs-reftable
    Scenario: A cherry-pick is noticed under reftable
      Given the repository keeps its refs in a reftable
      And the committed file "log.txt":
        """
        main
        """
      And a plan whose step runs `touch work`
      And I have run `planloom run ../plan.md`
      And I am half way through a cherry-pick that conflicts
      When I run `planloom apply last`
      Then it exits 4
      And it says "a cherry-pick is under way"

  Rule: A plan is changed only by those who mean it

    Scenario: No hint leads to `cancel` from a plan that is running
      Given a plan whose step runs `touch "$NOTES/begun"; sleep 60`
      And `planloom run ../plan.md` is running
      And in time there is a note "begun"
      When I run `planloom resume last`
      Then it exits 5
      And it says "planloom pause"
      And it does not say "cancel"

    @needs-python3
    Scenario: `last` is the plan that was stored last, whatever the clock said
      Given a plan whose step runs `touch old`
      And I have run `planloom new ../plan.md`
      And the newest plan was made while the clock was ahead
      And a plan whose step runs `touch new`
      And I have run `planloom run ../plan.md`
      When I run `planloom apply last`
      Then the branch holds the files "log.txt, new"

    Scenario Outline: Another repository on the same store cannot <verb> my plan
      Given the variable PLANLOOM_STORE is "../shared.db"
      And I have run `git clone -q . ../other`
      And a plan whose step runs `touch work`
      And I have run `planloom run ../plan.md`
      And I remember the plan's log
      When I run `planloom -C ../other <command>`
      Then it exits 5
      And it says "belongs to another repository"
      And the plan's log is as it was

      Examples:
        | verb        | command                              |
        | reconfigure | resume last --detach --setup 'false' |
        | skip in     | skip last 1                          |
        | cancel      | cancel last                          |

    @needs-python3
    Scenario: `doctor` notices a damaged store
      Given a plan whose step runs `touch work`
      And I have run `planloom run ../plan.md`
      And an index of the store is damaged
      When I run `planloom doctor`
      Then it exits 6
      And it says "FAULT  store"

  Rule: What git would do for a person is done for a step

    Scenario: A filter that cannot run stops the step
      Given the repository has a clean filter for "*.nb" that cannot run
      And a plan whose step runs `echo private > book.nb`
      When I run `planloom run ../plan.md`
      Then it exits 6
      And it says "could not filter"

    Scenario: A file is made executable in the index alone
      Given a plan whose step runs `touch tool; git add --chmod=+x tool`
      When I run `planloom run ../plan.md --apply`
      Then "tool" is executable

    Scenario: Work that I have reverted is not called applied
      Given a plan whose step runs `touch work`
      And I have run `planloom run ../plan.md --apply`
      And I have run `git revert --no-edit HEAD`
      When I run `planloom apply last`
      Then it exits 5
