package harness

import (
	"slices"
	"testing"
	"time"
)

// minRounds gives long work a median too, so that one -benchtime suits every benchmark.
const minRounds = 5

// Compare does the same work through the bare API server and through Banyan, by turns, so that both meet the same
// machine. It reports each one's median and their ratio. Each function returns how long its work took.
func Compare(b *testing.B, bare, banyan func() time.Duration) {
	b.Helper()
	var bareTimes, banyanTimes []time.Duration
	round := func() { bareTimes, banyanTimes = append(bareTimes, bare()), append(banyanTimes, banyan()) }
	for b.Loop() {
		round()
	}
	for len(bareTimes) < minRounds {
		round()
	}
	bareMedian, banyanMedian := median(bareTimes), median(banyanTimes)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bareMedian.Seconds()*1000, "bare-ms")
	b.ReportMetric(banyanMedian.Seconds()*1000, "banyan-ms")
	b.ReportMetric(banyanMedian.Seconds()/bareMedian.Seconds(), "ratio")
}

// Timed returns how long some work takes.
func Timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
