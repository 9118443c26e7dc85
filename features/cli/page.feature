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
    And the file "status":
      """
      . $NOTES/page
      status() { curl -s -o /dev/null -w '%{http_code}\n' "$@"; }
      cookie=planloom-$PORT=$TOKEN
      eval "$1"
      """
    Then `sh status 'status $URL; status -b $cookie $SITE/page.js; status -H "Host: localhost:$PORT" $URL'` prints "200, 200, 200"
    And `sh status 'for at in "" page.js page.css icon.svg plans/last nothing; do status $SITE/$at; done'` prints "401, 401, 401, 401, 401, 401"
    And `sh status 'for it in "" ${TOKEN%?} ${TOKEN%?}x ${TOKEN}0; do status $SITE/?token=$it; done'` prints "401, 401, 401, 401"
    And `sh status 'status -b ${cookie%?}x $SITE; status -b planloom-1=$TOKEN $SITE'` prints "401, 401"
    And `sh status 'for it in other.test:$PORT 127.0.0.1:1 127.0.0.1.other.test:$PORT; do status -H "Host: $it" $URL; done'` prints "403, 403, 403"
    And `sh status 'for it in null http://other.test http://127.0.0.1:1; do status -H "Origin: $it" $URL; done'` prints "403, 403, 403"
    And `sh status 'for it in "" null http://127.0.0.1:1; do status -b $cookie -H "Origin:$it" -X POST $SITE/plans/last/cancel; done'` prints "403, 403, 403"
    And `sh status 'status -H "Origin: $SITE" -X POST $SITE/plans/last/cancel; status -b $cookie $SITE/plans/last/cancel'` prints "401, 405"
    And `planloom status last | grep 'ready to apply'` succeeds
    When I run `. $NOTES/page; curl -si $URL`
    Then it says "; HttpOnly; SameSite=Strict"
    And it does not say "; Path=/;"
    And it says "content-security-policy: default-src 'none'; script-src 'self';"

  Scenario: With --json the address is one document, and a port that is taken is an error
    When I run `. $NOTES/page; planloom serve --port $PORT --json`
    Then it exits 6
    And it says "planloom serve --port 0"
    When I run `planloom serve --json > $NOTES/out & until [ -s $NOTES/out ]; do sleep 0.1; done; kill $!; wait $!; cat $NOTES/out`
    Then it says "/?token="
    And `tr -d ' \n' < $NOTES/out | cut -c 3-5,7,9-24` prints "url:http://127.0.0.1"

  Scenario: Bad input is refused, and changes nothing
    Given I have run `planloom run ../plan.md`
    When I run `. $NOTES/page; ask /plans/zzz; ask '/plans/last?step=9'; ask /plans/last/preview -d step=1; ask /plans/last/correct -d 'step=1&with=x'`
    Then it says "there is no plan zzz"
    And it says "no step 9"
    And it says "a correction needs guidance or a command"
    And it says "the plan has changed since that was shown"
    And `cat $NOTES/calls` prints "1, 2, 3"

  Scenario: An answer holds only for what was shown
    Given I have run `planloom run ../plan.md --approve strategy || true`
    When I run `. $NOTES/page; ask /plans/last/approve -d subject=other -o /dev/null -w '%{http_code} '; ask /plans/last/reject -d 'subject=other&why=no' -o /dev/null -w '%{http_code}'`
    Then it says "409 409"
    And `planloom status last --json | grep '"rejected": null'` succeeds

  Scenario: Ctrl-C leaves the plans that it drives ready to resume
    Given I have run `touch $NOTES/hold-2; planloom run ../plan.md --approve strategy || true`
    And I have run `. $NOTES/page; ask /plans/last/approve -f -d subject=$(planloom status last --json | grep '"subject"' | cut -d'"' -f4)`
    And in time `grep 2 $NOTES/calls` succeeds
    When it is sent SIGINT
    And it has ended
    Then it exits 0
    And it says "planloom resume"
    When I run `rm $NOTES/hold-2; planloom resume last --json`
    Then its steps are "done x1, done x2, done x1"

  Scenario: A correction is never applied, even to a plan that was asked to be
    Given the plan:
      """
      - [ ] Write one
        shell: `false`
      """
    And I have run `planloom run ../plan.md --apply --retries 0 --notify 'echo "$PLANLOOM_MESSAGE" >> $NOTES/told' || true`
    And I have run `. $NOTES/page; ask /plans/last/preview -d 'step=1&shell=date>1.txt' | grep -o '"version" value="[0-9]*' | tr -dc 0-9 > $NOTES/version`
    When I have run `. $NOTES/page; ask /plans/last/correct -f -d 'step=1&shell=date>1.txt' -d version=$(cat $NOTES/version)`
    And in time `test $(wc -l < $NOTES/told) = 2` succeeds
    Then `grep 'ready to apply' $NOTES/told` succeeds
    And `ls` prints "log.txt"

  Scenario: Cancelling runs --notify
    Given I have run `planloom run ../plan.md --notify 'echo "$PLANLOOM_MESSAGE" > $NOTES/told'`
    When I have run `. $NOTES/page; ask /plans/last/cancel -f -X POST`
    Then `grep cancelled $NOTES/told` succeeds

  Scenario: A rollback reaches a page that is open, and is no longer suggested
    Given I have run `planloom run ../plan.md --apply`
    And I have run `. $NOTES/page; ask /plans/last | grep -o 'data-stamp="[^"]*' | sed 's/.*="//; s/&quot;/"/g' > $NOTES/stamp`
    Then `. $NOTES/page; ask /plans/last -H "If-None-Match: $(cat $NOTES/stamp)" -w '%{http_code}'` prints "304"
    When I run `planloom rollback last > /dev/null 2>&1; . $NOTES/page; ask /plans/last -H "If-None-Match: $(cat $NOTES/stamp)"`
    Then it says "It was rolled back by"
    When I run `. $NOTES/page; ask /plans/last/preview -d 'step=1&with=more'; ask /plans/last/cancel -X POST`
    Then it says "it has been rolled back"
    And it does not say "to undo it"

  Scenario: Long output and long diffs are cut
    Given I have run `seq 200000 > $NOTES/say; planloom run ../plan.md`
    When I run `. $NOTES/page; ask '/plans/last?step=1' > $NOTES/html; grep -o '[a-z0-9]* bytes are not shown' $NOTES/html`
    Then it says "more bytes are not shown"
    And `grep -c 'The first [0-9]* bytes are not shown' $NOTES/html` prints "1"
    And `test $(wc -c < $NOTES/html) -lt 1000000` succeeds

  Scenario: Plan text and agent output are only ever text
    Given the plan:
      """
      # Title "><img src=x class=injected>
      - [ ] Step "><img src=x class=injected>
      """
    And I have run `printf '</pre><img src=x class=injected>\033[2J\n' > $NOTES/say; planloom run ../plan.md`
    Then in a browser, markup is shown as it was written

  Scenario: Approving and rejecting
    Given I have run `planloom run ../plan.md --approve strategy,steps || true`
    Then in a browser, I approve the strategy, reject a step and cancel the plan

  Scenario: Correcting a step
    Given I have run `planloom run ../plan.md --apply --approve apply || true`
    Then in a browser, I see what a correction would re-run before I make it

  Scenario: Watching a plan that another process drives
    Given I have run `touch $NOTES/hold-2; planloom run ../plan.md --detach`
    Then in a browser, the plan moves on while I type

  Scenario: The gate's three answers
    Given the committed file "test_it.py":
      """
      import os

      def test_nothing_is_written():
          assert not os.path.exists("1.txt")
      """
    And I have run `planloom run ../plan.md --test pytest --repairs 0 --checks all || true`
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
    And I have run `planloom run ../plan.md --test pytest --apply || true`
    Then in a browser, I see which tests were changed and approve them

  Scenario: A chain of 500 steps
    Given I have run `seq -f '- [ ] Step %g' 500 > ../plan.md`
    And I have run `planloom new ../plan.md && planloom strategize last`
    Then in a browser, I reach the last of 500 steps by keyboard

  Scenario: A parallel group of 500 steps
    Given I have run `{ echo '- [ ] T001 Start'; seq -f '- [ ] T%03g [P] Part' 2 499; echo '- [ ] T500 Step 500'; } > ../plan.md`
    And I have run `planloom new ../plan.md && planloom strategize last`
    Then in a browser, I reach the last of 500 steps by keyboard
