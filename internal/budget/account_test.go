package budget

import (
	"testing"
	"time"
)

func TestASpecIsWrittenOnlyWhenNoChargeCanBeForgotten(t *testing.T) {
	now := time.Now()
	pods := func(count int64) amounts { return amounts{"pods": count} }
	of := func(spec, status amounts) *quota {
		return &quota{spec: spec, status: status, used: pods(1), labelled: true}
	}
	tests := []struct {
		name    string
		account account
		hurry   bool
		next    int64
		want    change
	}{
		{name: "there is no quota", next: 0, want: create},
		{name: "use is not counted yet", account: account{quota: of(pods(0), nil)}, next: 5, want: noChange},
		{name: "all is as it should be", account: account{quota: of(pods(5), pods(5))}, next: 5, want: noChange},
		{name: "a calm quota is lowered for good", account: account{quota: of(pods(9), pods(9))}, next: 5, want: rewrite},
		{name: "a busy one is only stopped", account: account{quota: of(pods(9), pods(9)), charged: now}, next: 5, want: adjust},
		{name: "and then left until it is calm", account: account{quota: of(pods(9), pods(5)), charged: now}, next: 5, want: noChange},
		{name: "a request on its way counts as a charge", account: account{quota: of(pods(9), pods(5)), claims: []*claim{{}}}, next: 5, want: noChange},
		{name: "a loan causes no count", account: account{quota: of(pods(1), pods(1))}, hurry: true, next: 5, want: adjust},
		{name: "it is not made to last in a burst", account: account{quota: of(pods(1), pods(5)), charged: now.Add(-calmAfter)}, next: 5, want: noChange},
		{name: "but after one", account: account{quota: of(pods(1), pods(5)), charged: now.Add(-followAfter)}, next: 5, want: rewrite},
		{name: "nothing is lent before a count", account: account{quota: of(pods(1), amounts{recounting: 0}), thawAt: now.Add(thawAfter)}, hurry: true, next: 5, want: noChange},
		{name: "a count that never comes is given up on", account: account{quota: of(pods(5), amounts{recounting: 0})}, next: 5, want: adjust},
		{name: "doubtful use is counted again", account: account{quota: of(pods(5), pods(5)), doubtful: true}, next: 5, want: rewrite},
		{name: "one write at a time", account: account{quota: of(pods(9), pods(9)), aim: pods(7)}, next: 5, want: noChange},
		{name: "a rewrite that failed is not tried again soon", account: account{quota: of(pods(9), pods(9)), rewriteAt: now.Add(time.Second)}, next: 5, want: adjust},
		{name: "a scoped quota of our name is taken over", account: account{quota: &quota{scoped: true}}, next: 0, want: adjust},
		{name: "and then goes", account: account{quota: &quota{scoped: true, labelled: true}}, next: 0, want: remove},
	}
	for _, test := range tests {
		if got := test.account.step(pods(test.next), test.hurry, now); got != test.want {
			t.Errorf("%s: got change %d, want %d", test.name, got, test.want)
		}
	}
}

func TestAQuotaStaysFrozenForACountThatIsLate(t *testing.T) {
	now, five := time.Now(), amounts{"pods": 5}
	before := &quota{version: "1", spec: amounts{"pods": 9}, status: amounts{"pods": 9}, used: amounts{"pods": 1}, labelled: true}
	a := account{quota: before, aim: five, how: rewrite}
	a.wrote(before, &quota{version: "3", spec: five, status: amounts{"pods": 0, recounting: 0}, used: before.used, labelled: true}, nil, now)
	for after, want := range map[time.Duration]change{2 * thawAfter: noChange, countWithin: adjust} {
		if got := a.step(five, true, now.Add(after)); got != want {
			t.Errorf("after %s: got change %d, want %d", after, got, want)
		}
	}
}

func TestRoomIsGivenOnlyWithinTheRecord(t *testing.T) {
	east := func(pods int64) entries { return entries{"east": {"uid", amounts{"pods": pods}}} }
	tests := []struct {
		name string
		book book
		want bool
	}{
		{"there is none", book{}, false},
		{"it is enough", book{stored: east(5)}, true},
		{"its raise is on its way", book{stored: east(4), pending: east(5)}, false},
		{"its lowering is on its way", book{stored: east(5), pending: east(4)}, false},
		{"it is from a backup", book{stored: entries{"east": {"old", amounts{"pods": 5}}}}, false},
	}
	for _, test := range tests {
		if got := test.book.covers("east", east(5)["east"]); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}
