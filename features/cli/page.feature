@needs-curl
Feature: The page
  `planloom serve` shows plans and steers them, for whoever has its token and nobody else.

  Background:
    Given a repository
    And the plan:
      """
      - [ ] Write one
      - [ ] Write two
      - [ ] Write three
      """
    And the agent:
      """
      echo "$PLANLOOM_STEP" >> "$NOTES/calls"
      echo "working on $PLANLOOM_STEP"
      while [ -e "$NOTES/hold-$PLANLOOM_STEP" ]; do sleep 0.1; done
      [ ! -e "$NOTES/say" ] || tee said.txt < "$NOTES/say"
      echo "told $(grep -c 'be brief')" > "$PLANLOOM_STEP.txt"
      """
    And the page is served

  Scenario: Requests need the token, this server's name and its own origin
    Given I have run `planloom run ../plan.md`
    Then these requests get these answers:
      | request                 | token     | cookie         | host                       | origin             | status |
      | GET /                   | right     |                |                            |                    | 200    |
      | GET /page.js            |           | right          |                            |                    | 200    |
      | GET /                   | right     |                | localhost:$PORT            |                    | 200    |
      | GET /                   |           |                |                            |                    | 401    |
      | GET /page.js            |           |                |                            |                    | 401    |
      | GET /page.css           |           |                |                            |                    | 401    |
      | GET /icon.svg           |           |                |                            |                    | 401    |
      | GET /plans/last         |           |                |                            |                    | 401    |
      | GET /nothing            |           |                |                            |                    | 401    |
      | GET /                   | empty     |                |                            |                    | 401    |
      | GET /                   | too short |                |                            |                    | 401    |
      | GET /                   | wrong     |                |                            |                    | 401    |
      | GET /                   | too long  |                |                            |                    | 401    |
      | GET /                   |           | wrong          |                            |                    | 401    |
      | GET /                   |           | another port's |                            |                    | 401    |
      | GET /                   | right     |                | other.test:$PORT           |                    | 403    |
      | GET /                   | right     |                | 127.0.0.1:1                |                    | 403    |
      | GET /                   | right     |                | 127.0.0.1.other.test:$PORT |                    | 403    |
      | GET /                   | right     |                |                            | null               | 403    |
      | GET /                   | right     |                |                            | http://other.test  | 403    |
      | GET /                   | right     |                |                            | http://127.0.0.1:1 | 403    |
      | POST /plans/last/cancel |           | right          |                            |                    | 403    |
      | POST /plans/last/cancel |           | right          |                            | null               | 403    |
      | POST /plans/last/cancel |           | right          |                            | http://127.0.0.1:1 | 403    |
      | POST /plans/last/cancel |           |                |                            | its own            | 401    |
      | GET /plans/last/cancel  |           | right          |                            |                    | 405    |
    And the plan's status says "ready to apply"
    When I open the address that was printed, and read the headers too
    Then it says "; HttpOnly; SameSite=Strict"
    And it does not say "; Path=/;"
    And it says "content-security-policy: default-src 'none'; script-src 'self';"

  Scenario: With --json the address is one document, and a port that is taken is an error
    When I serve the page again on the same port, with --json
    Then it exits 6
    And it says "planloom serve --port 0"
    Given `planloom serve --json` is running, and I watch its stdout
    When in time the watched output says "/?token="
    And it is sent SIGTERM
    And it has ended
    Then the watched output matches the snapshot "address_as_json"

  Scenario: Bad input is refused, and changes nothing
    Given I have run `planloom run ../plan.md`
    When I open "/plans/zzz"
    Then it says "there is no plan zzz"
    When I open "/plans/last?step=9"
    Then it says "no step 9"
    When I post "step=1" to "/plans/last/preview"
    Then it says "a correction needs guidance or a command"
    When I post "step=1&with=x" to "/plans/last/correct"
    Then it says "the plan has changed since that was shown"
    And the agent was called for steps 1, 2 and 3

  Scenario: An answer holds only for what was shown
    Given I have run `planloom run ../plan.md --approve strategy`, which stops short
    When I post "subject=other" to "/plans/last/approve"
    Then the page answers 409
    When I post "subject=other&why=no" to "/plans/last/reject"
    Then the page answers 409
    When I run `planloom status last --json`
    Then its JSON has:
      | /approval/rejected | null |

  Scenario: Ctrl-C leaves the plans that it drives ready to resume
    Given I have left the note "hold-2"
    And I have run `planloom run ../plan.md --approve strategy`, which stops short
    And I have approved on the page what the plan waits for
    And in time the note "calls" has the line "2"
    When it is sent SIGINT
    And it has ended
    Then it exits 0
    And it says "planloom resume"
    When I have removed the note "hold-2"
    And I run `planloom resume last --json`
    Then its steps are "done x1, done x2, done x1"

  Scenario: A correction is never applied, even to a plan that was asked to be
    Given the plan:
      """
      - [ ] Write one
        shell: `false`
      """
    And I have run `planloom run ../plan.md --apply --retries 0 --notify 'echo "$PLANLOOM_MESSAGE" >> $NOTES/told'`, which stops short
    When I post "step=1&shell=date>1.txt" to "/plans/last/preview"
    And I confirm the correction "step=1&shell=date>1.txt" that was previewed
    Then the page accepts it
    And in time the note "told" has 2 lines
    And the note "told" says "ready to apply"
    And my checkout holds "log.txt"

  Scenario: Cancelling runs --notify
    Given I have run `planloom run ../plan.md --notify 'echo "$PLANLOOM_MESSAGE" > $NOTES/told'`
    When I post "" to "/plans/last/cancel"
    Then the page accepts it
    And the note "told" says "cancelled"

  Scenario: A rollback reaches a page that is open, and is no longer suggested
    Given I have run `planloom run ../plan.md --apply`
    And the plan's page is open
    When the open page asks for news
    Then the page answers 304
    When I have run `planloom rollback last`
    And the open page asks for news
    Then it says "It was rolled back by"
    When I post "step=1&with=more" to "/plans/last/preview"
    Then it says "it has been rolled back"
    And it does not say "to undo it"
    When I post "" to "/plans/last/cancel"
    Then it does not say "to undo it"

  Scenario: Long output is cut, and a long diff is left to be loaded
    Given the agent prints and writes 200000 lines
    And I have run `planloom run ../plan.md`
    When I open "/plans/last?step=1"
    Then it says "data-source"
    And the output says "The first … bytes are not shown" on 1 line
    And the output is under 1000000 bytes

  Scenario: Plan text and agent output are only ever text
    Given the plan:
      """
      # Title "><img src=x class=injected>
      - [ ] Step "><img src=x class=injected>
      """
    And I have written "</pre><img src=x class=injected>␛[2J" to "../notes/say"
    And I have run `planloom run ../plan.md`
    Then in a browser, markup is shown as it was written

  Scenario: Approving and rejecting
    Given I have run `planloom run ../plan.md --approve strategy,steps`, which stops short
    Then in a browser, I approve the strategy, reject a step and cancel the plan

  Scenario: Correcting a step
    Given I have run `planloom run ../plan.md --apply --approve apply`, which stops short
    Then in a browser, I see what a correction would re-run before I make it

  Scenario: Watching a plan that another process drives
    Given I have left the note "hold-2"
    And I have run `planloom run ../plan.md --detach`
    Then in a browser, the plan moves on while I type

  Scenario: The gate's three answers
    Given the committed file "test_it.py":
      """
      import os

      def test_nothing_is_written():
          assert not os.path.exists("1.txt")
      """
    And I have run `planloom run ../plan.md --test pytest --repairs 0 --checks all`, which stops short
    Then in a browser and with pytest, no two of the gate's answers look alike

  @needs-pytest
  Scenario: Changed tests are named, and can be approved
    Given the committed file "test_it.py":
      """
      def test_one():
          assert 1

      def test_two():
          assert 2
      """
    And a plan whose step runs `sed -i 3,5d test_it.py`
    And I have run `planloom run ../plan.md --test pytest --apply`, which stops short
    Then in a browser, I see which tests were changed and approve them

  Scenario: Every line of a large diff can be read
    Given a plan whose step runs `for n in $(seq 60); do seq 100 > file-$n.txt; done; seq 4500 > größe.txt`
    And I have run `planloom run ../plan.md --apply --approve apply`, which stops short
    Then in a browser, I read every file of the diff, and find my way back from a step

  Scenario: A double click does the thing once, and reports no failure
    Given I have run `planloom run ../plan.md --approve strategy`, which stops short
    And I have left the note "hold-2"
    And I have approved on the page what the plan waits for, twice at once
    And in time the note "calls" has the line "2"
    When I post "step=3&with=be+brief" to "/plans/last/preview"
    And I confirm the correction "step=3&with=be+brief" that was previewed, twice at once
    Then the plan's log says "was approved" on 1 line
    And the plan's log says "was corrected" on 1 line
    When I have removed the note "hold-2"
    Then in time the plan's status says "2 done"

  Scenario: Pausing, skipping, resuming, signalling and applying
    Given the plan:
      """
      - [ ] Write one
      - [ ] Write two
      - [ ] Note the build
        wait-for: built
        shell: `echo "$PLANLOOM_SIGNAL" > built.txt`
      """
    And I have left the note "hold-2"
    And I have run `planloom run ../plan.md --detach`
    Then in a browser, I pause the plan, skip a step, resume it, send its signal and apply it

  Scenario: What the plan is waiting on
    Given a plan whose step runs `printf '\033[31mno luck\033[0m\n'; touch done.txt; test $PLANLOOM_ATTEMPT != 1`
    And I have left the note "hold-tests"
    And I have run `planloom run ../plan.md --detach --retry-delay 1h --trust-exit-code --test 'while test -e $NOTES/hold-tests; do sleep 0.1; done' --apply --approve apply`
    Then in a browser, I see when the retry is due, that the tests run, and why I am asked again

  Scenario: On a phone
    Given the plan:
      """
      # Give the shop a till that adds up, and prints what it has added
      - [ ] Write the part that adds up the prices
      - [ ] Write the part that prints
      """
    And I have run `planloom new ../plan.md`
    And I have run `planloom run ../plan.md`
    And I have run `planloom run ../plan.md --approve steps`, which stops short
    Then in a browser, titles have room at 390 pixels, and I filter the steps

  Scenario: An error is a page that can be read
    When I open "/plans/last?attempt=many"
    Then the page answers 400
    And it says "<h1>That could not be done</h1>"
    When I open "/plans/last/cancel"
    Then the page answers 405
    And it says "Back to the plans"

  Scenario: A chain of 500 steps
    Given a plan that is a chain of 500 steps
    And I have run `planloom new ../plan.md`
    And I have run `planloom strategize last`
    Then in a browser, I reach the last of 500 steps by keyboard

  Scenario: A parallel group of 500 steps
    Given a plan of 500 steps, all in parallel but the first and the last
    And I have run `planloom new ../plan.md`
    And I have run `planloom strategize last`
    Then in a browser, I reach the last of 500 steps by keyboard
