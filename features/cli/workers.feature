Feature: Workers, and a store on Postgres

  Background:
    Given a repository
    And the plan:
      """
      - [ ] First
        shell: `echo $PLANLOOM_PLAN >> $NOTES/ran; touch $PLANLOOM_PLAN`
      - [ ] Second
        shell: `touch $NOTES/begun; while test -e $NOTES/hold; do sleep 0.05; done`
      """

  Scenario: A worker takes each queued plan as far as it was asked to go, and leaves the rest alone
    Given I have run `planloom new ../plan.md --apply; planloom new ../plan.md; planloom new ../plan.md --approve strategy --notify 'touch $NOTES/told'; planloom run ../plan.md --step-check false --retries 0 || true`
    When I run `planloom worker --drain && planloom worker --drain`
    Then it exits 0
    And it says "Drove 0 plans"
    And `planloom list | awk '{ print $4 }'; wc -l < $NOTES/ran; ls $NOTES/told | wc -l` prints "errored, waiting, queued, applied, 3, 1"
    And `planloom list --state queued | wc -l; planloom list -n 2 --before last | awk '{ print $4 }'` prints "1, waiting, queued"

  Scenario: A worker takes up an orphan at once, and not a plan with a live owner
    Given I have run `touch $NOTES/hold`
    And `planloom run ../plan.md` is running
    When in time `test -e $NOTES/begun` succeeds
    Then `planloom worker --drain` prints "Drove 0 plans"
    When it is sent SIGKILL
    And it has ended
    And I run `rm $NOTES/hold; timeout 25 planloom worker --drain >&2; planloom status last --json`
    Then its steps are "done x1, done x2"

  Scenario: A worker that is told to stop lets its attempts finish
    Given I have run `touch $NOTES/hold`
    And `planloom worker --grace 1m 2> $NOTES/said` is running
    When I have run `planloom new ../plan.md`
    And in time `test -e $NOTES/begun` succeeds
    And it is sent SIGTERM
    And in time `grep stopping $NOTES/said && rm $NOTES/hold` succeeds
    And it has ended
    Then it exits 0
    When I run `planloom status last --json`
    Then its steps are "done x1, done x1"

  Scenario: A worker puts back a plan whose agent it lacks
    Given the file "planloom.toml":
      """
      [agents.rare]
      headless = ["rare-agent"]
      """
    And I have run `mkdir $NOTES/rare && ln -s /bin/true $NOTES/rare/rare-agent && echo Work | PATH=$PATH:$NOTES/rare planloom new - --agent rare --allow-empty`
    When I run `planloom worker --drain`
    Then it says "it is left to another worker"
    And `PATH=$PATH:$NOTES/rare planloom worker --drain 2>&1 | grep -c 'ready to apply'` prints "1"

  Scenario Outline: A password in the wrong place is not shown
    When I run `planloom <arguments>; ls -R`
    Then it says "error"
    And it does not say "swordfish"

    Examples:
      | arguments                                 |
      | list postgres://me:swordfish@db/x         |
      | status postgres://me:swordfish@db/x       |
      | list --store postgres:/me:swordfish@db/x  |
      | list --store 'user=me password=swordfish' |

  Scenario: Purging a plan removes its record and its pins
    When I run `planloom run ../plan.md && planloom purge last`
    Then it exits 5
    When I run `planloom cancel last && planloom purge last && planloom status last`
    Then it says "there are no plans yet"
    And `git for-each-ref refs/planloom; ls $PLANLOOM_HOME/plans` prints ""

  @needs-postgres
  Scenario: Every command works on Postgres, and the password never shows
    Given a Postgres database, whose URL is in $NOTES/url
    And the agent:
      """
      echo "The store is $PLANLOOM_STORE."; date +%N > made
      """
    And I have run `echo '- [ ] Third' >> ../plan.md`
    When I run `on() { planloom --store "$(cat $NOTES/url)" "$@"; }; on run ../plan.md --detach && on log last --follow && on correct last 3 --with again && on apply last && on report last && on doctor && on list && on log last 3 && on gc`
    Then it exits 0
    And it says "planloom --store postgres://"
    And it says "The store is ."
    And it does not say "swordfish"
    And `test -e made && test ! -e .git/planloom/state.db && ! grep -r swordfish .git $PLANLOOM_HOME` succeeds
    When I run `planloom list --store "$(sed s/swordfish/sw0rdfish/ $NOTES/url)"`
    Then it exits 6
    And it says "password authentication failed"
    And it does not say "sw0rdfish"
    And `PGPASSWORD=swordfish planloom list --store "$(sed s/:swordfish// $NOTES/url)" | wc -l` prints "1"

  @needs-postgres
  Scenario: A plan stays with its repository
    Given a Postgres database, whose URL is in $NOTES/url
    And I have run `planloom new ../plan.md && cp -a . ../other && planloom new ../plan.md --store "$(cat $NOTES/url)"`
    When I run `export PLANLOOM_STORE=$(cat $NOTES/url); planloom -C ../other worker --drain; planloom -C ../other cancel last; planloom -C ../other resume last`
    Then it exits 5
    And it says "Drove 0 plans"
    And it says "belongs to another repository"
    And `planloom worker --drain --store "$(cat $NOTES/url)"` prints "Drove 1 plan"
