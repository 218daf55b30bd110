package page

import (
	"bufio"
	"strconv"
	"testing"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/e2e/browser"
	"muster.dev/muster/internal/client/view"
)

// TestPageAtScaleAndWhenStale covers what is too large or too slow to bring about in a sandbox.
func TestPageAtScaleAndWhenStale(t *testing.T) {
	page, fleet := browser.Start(t), fleetOf(5000, 50)
	address, show := serve(t, fleet)
	page.Open(address)
	page.Await(".totals a", `(?m)^5,000 Healthy$`)
	if cells, _ := strconv.Atoi(page.Eval("document.querySelectorAll('.cell').length")); cells < 100 || cells > 1000 {
		t.Errorf("the grid has made %d cells", cells)
	}
	page.Eval("document.querySelector('.grid').scrollTo(1e6, 1e6)")
	page.Await(`[data-key$="app-4999"] .cell`, `member-49: Healthy, Available, 3/3 ready$`)

	fleet = withState(fleet, 4000, muster.Degraded)
	fleet.Stale = "no engine is running"
	show <- fleet
	page.Await("#notices", "out of date: no engine is running")
	page.Eval("document.querySelector('.grid').scrollTop = 0")
	page.Await(".grid tbody a", `^app-4000\napp-0000\n`)

	fleet = fleetOf(3, 2)
	spared := &fleet.Workloads[0]
	spared.Retained = []view.RetainedCopy{{Cluster: spared.Copies[1].Cluster, Reason: "HoldsData", Message: "it holds <b>data</b>"}}
	spared.Copies = spared.Copies[:1]
	show <- fleet
	page.Await(`[data-key$="app-0000"] .cell`, `member-01: retained, HoldsData$`)
	page.Await(".totals a", `(?m)^3 Healthy$`)
	page.Eval(`document.querySelector('[data-key$="app-0000"] a').click()`)
	page.Await(`[data-key="Retained copies"]`, `member-01 it holds <b>data</b> HoldsData`)
	page.Eval(`document.querySelector('[data-key="Retained copies"] a').click()`)
	page.Await(`[data-key="Retained copies"]`, `app-0000 .* HoldsData .* --cluster member-01`)
	page.Open(address + "?q=retained")
	page.Await(".grid tbody a", `^app-0000$`)

	show <- fleetOf(0, 0)
	page.Await("main", "No clusters or workloads yet .* muster join")
}

// painted resolves, to the time since the page was asked for, once a frame with a selector's element has been drawn.
const painted = `new Promise((done) => {
	const look = () => document.querySelector(arguments[0]) ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look);
	requestAnimationFrame(look);
})`

func BenchmarkFirstView(b *testing.B) {
	page := browser.Start(b)
	address, _ := serve(b, fleetOf(5000, 50))
	total := 0.0
	for b.Loop() {
		page.Open(address)
		elapsed, err := strconv.ParseFloat(page.Eval(painted, ".cell"), 64)
		if err != nil {
			b.Fatal(err)
		}
		total += elapsed
	}
	b.ReportMetric(total/float64(b.N), "ms-to-paint")
}

func BenchmarkUpdate(b *testing.B) {
	fleet := fleetOf(5000, 50)
	address, show := serve(b, fleet)
	response := get(b, address+"api/stream", "")
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	_, first := nextNews(b, stream)
	total := 0
	for i := 0; b.Loop(); i++ {
		fleet = withState(fleet, 0, muster.States[i%2])
		show <- fleet
		_, size := nextNews(b, stream)
		total += size
	}
	b.ReportMetric(float64(first), "first-bytes")
	b.ReportMetric(float64(total)/float64(b.N), "update-bytes")
}
