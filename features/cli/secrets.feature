Feature: Keys stay secret

  Background:
    Given a repository

  Scenario Outline: What a step prints of <name> is kept nowhere
    Given the variable <name> is "<value>"
    And a plan whose step runs `touch work; printenv <name> | tr ':@' '\n' | sed 's/^/E /'`
    When I run `planloom run ../plan.md`
    Then it exits 0
    And "made-up-0815" is kept nowhere
    But "[hidden]" is kept somewhere

    Examples:
      | name         | value                             |
      | DB_PASS      | made-up-0815                      |
      | CHAT_WEBHOOK | made-up-0815                      |
      | DATABASE_URL | mysql://shop:made-up-0815@db/shop |
      | SIGNING_KEY  | first line\\nmade-up-0815\\nlast  |

  Scenario: The values in a .env file that is copied in are secrets too
    Given the committed file ".gitignore":
      """
      .env
      """
    And the committed file ".worktreeinclude":
      """
      .env
      """
    And the file ".env":
      """
      export STRIPE_SECRET="made-up-0815" # for tests
      """
    And a plan whose step runs `cat .env; cp .env backup`
    When I run `planloom run ../plan.md --retries 0`
    Then it says "backup holds the secret value of STRIPE_SECRET"
    And "made-up-0815" is kept nowhere

  @needs-pytest
  Scenario: A secret in a test's name or error is kept nowhere
    Given the variable SIGNING_KEY is "first line\nmade-up-0815"
    And the committed file "test_key.py":
      """
      import os, pytest

      @pytest.mark.parametrize("key", [os.environ["SIGNING_KEY"].split()[-1]])
      def test_key(key):
          assert not os.path.exists("broken"), os.environ["SIGNING_KEY"]
      """
    And a plan whose step runs `touch broken`
    When I run `planloom run ../plan.md --test pytest`
    Then it exits 1
    And "made-up-0815" is kept nowhere

  Scenario Outline: A secret that I type is refused before it is stored
    Given the variable SHOP_TOKEN is "made-up-0815"
    And a plan whose step runs `touch work`
    And I have run `planloom run ../plan.md`
    When I run `planloom <command>`
    Then it exits 2
    And it says "holds the secret value of SHOP_TOKEN"
    And "made-up-0815" is kept nowhere

    Examples:
      | command                                        |
      | run ../plan.md --setup "login $SHOP_TOKEN"     |
      | resume last --setup "login $SHOP_TOKEN"        |
      | correct last 1 --with "the key is $SHOP_TOKEN" |

  @needs-tmux
  Scenario: A session's branch holds no secret, and none of my uncommitted files once it is removed
    Given the variable SHOP_TOKEN is "made-up-0815"
    And I have written "made-up-0815" to "key.txt"
    And I have written "private-thought" to "notes.txt"
    And I have run `planloom sessions new lead --agent-cmd cat`
    When I have run `planloom sessions spawn lead kid --instructions Go`
    Then "made-up-0815" is kept nowhere
    When I have run `planloom sessions remove kid`
    And I have run `planloom sessions remove lead`
    And I have run `planloom gc`
    Then "private-thought" is kept nowhere

  Scenario: What planloom stores is mine alone, even if an earlier version made it
    Given a plan whose step runs `touch work`
    When I have run `planloom run ../plan.md`
    Then only I can read what planloom stores
    Given everything that planloom stores is readable by all, as an earlier version left it
    When I have run `planloom list`
    Then only I can read what planloom stores

  Scenario: After gc, no ref keeps a commit that I have dropped
    Given the committed file "oops":
      """
      regretted-words
      """
    And a plan whose step runs `touch work`
    And I have run `planloom run ../plan.md`
    And I have run `git reset --hard HEAD~`
    And I have run `planloom apply last`
    When I have run `planloom gc`
    Then "regretted-words" is kept nowhere

  Scenario: After gc, an ended plan keeps its finished steps and not its failed attempts
    Given the plan:
      """
      - [ ] Finish
        shell: `echo finished-$PLANLOOM_STEP > one`
      - [ ] Fail
        shell: `echo failed-$PLANLOOM_STEP > two; false`
      """
    When I run `planloom run ../plan.md --retries 0`
    And I have run `planloom cancel last`
    And I have run `planloom gc`
    Then "failed-2" is kept nowhere
    But "finished-1" is kept somewhere

  @needs-postgres
  Scenario: A step does not inherit the store's password
    Given a Postgres database
    And the database is my store, by the variables PLANLOOM_STORE and PGPASSWORD
    And a plan whose step runs `echo "[$PLANLOOM_STORE$PGPASSWORD]" > "$NOTES/seen"`
    When I have run `planloom run ../plan.md --allow-empty`
    Then the note "seen" says "[]"

  Scenario: A step cannot approve a plan
    Given a plan whose step runs `touch work`
    When I run `planloom run ../plan.md --approve strategy --store ../waiting.db`
    Given a plan whose step runs `planloom -C "$NOTES/../project" approve last --store ../waiting.db`
    When I run `planloom run ../plan.md --retries 0`
    Then it exits 1
    And it says "an approval cannot be given from within a plan's commands"
