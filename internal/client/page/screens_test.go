package page

import (
	"net/url"
	"regexp"
	"testing"

	"muster.dev/muster/e2e/browser"
)

type screenTest struct {
	*browser.Browser
	t       *testing.T
	address string
}

func TestPageOnEachScreen(t *testing.T) {
	window, address := browser.Start(t), serveShop(t)
	for _, screen := range []browser.Screen{browser.Desktop, browser.Tablet, browser.Phone} {
		t.Run(screen.Name, func(t *testing.T) {
			p := screenTest{window.For(t), t, address}
			p.Show(screen)
			p.tellsLongNamesApart()
			p.showsTheGridAfterThePanel()
			p.showsOneClustersOwnCause()
			p.findsWhatARowShows()
			p.marksASilentMember()
			p.leadsFromACellToTheLog()
			p.worksByKeyboard()
			p.groupsByApplication()
			if errors := p.Errors(); len(errors) > 0 {
				t.Errorf("the console has errors: %q", errors)
			}
		})
	}
}

// visit goes to an address as a link does, which is much quicker than loading the page again.
func (p screenTest) visit(query string) {
	p.Eval("import('./assets/route.js').then((route) => route.go(arguments[0]))", "?"+query)
}

func (p screenTest) tellsLongNamesApart() {
	p.Open(p.address)
	p.AwaitSeen(cartRow+".state", `^Degraded for 12m CrashLoopBackOff$`)
	p.Screenshot("grid")
	if p.Eval("[...document.querySelectorAll('.filters [name]')].every((e) => e.offsetWidth > 90)") != "true" {
		p.t.Error("a filter is too narrow to read")
	}
	for _, name := range []string{longName + "blue", longName + "green"} {
		p.AwaitSeen(`[data-key$="`+name+`"] th a`, "^"+name+"$")
	}
	p.Click(`nav a[href*="view=clusters"]`)
	for _, name := range []string{longCluster + "a", longCluster + "b"} {
		p.AwaitSeen(`[data-key="`+name+`"] th a`, "^"+name+"$")
	}
	p.Screenshot("clusters")
}

func (p screenTest) showsTheGridAfterThePanel() {
	// The second time, the page has never drawn the grid without the panel.
	for _, query := range []string{"", "?workload=shop/deployment.apps/cart"} {
		if p.Open(p.address + query); query == "" {
			p.AwaitSeen(cartRow+"a", "^cart$")
			p.Click(cartRow + "a")
		}
		p.AwaitSeen("#panel .verdict", `^Degraded for 12m CrashLoopBackOff west: container app`)
		p.Click("#panel .close")
		p.AwaitSeen(cartRow+"a", "^cart$")
		p.AwaitSeen(cartRow+"[data-cluster=east]", "^east: Healthy")
	}
}

func (p screenTest) showsOneClustersOwnCause() {
	p.visit("q=cart&cluster=" + longCluster + "a")
	p.AwaitSeen(cartRow+".cause", `^container proxy keeps crashing with exit code 7$`)
	p.Await(cartRow+".state", `^Degraded for 7m`)
	p.visit("q=cart&cluster=east")
	p.Await(cartRow+"> :is(.state, .ready, .cause)", `^Healthy\n2/2\n$`)
	p.Await(".totals a", `(?m)^0 Degraded$`)
	p.Click(cartRow + "a")
	p.AwaitSeen("#panel .verdict", `^Healthy in east for 5h Available$`)
	p.Await("#panel .copy h3", `^In east`)
}

func (p screenTest) findsWhatARowShows() {
	for query, want := range map[string]string{
		"q=" + url.QueryEscape("EXIT code 1"):           "cart",
		"q=" + url.QueryEscape("shop · Deployment 2/6"): "cart",
		"q=" + url.QueryEscape("?/2"):                   "search",
		"q=for+12m":                                     "cart",
		"q=north":                                       "search",
		"q=region-green":                                longName + "green",
		"q=code+7&cluster=" + longCluster + "a":         "cart",
		"q=crashing&cluster=east":                       "",
	} {
		p.visit(query)
		p.Await(".shown", "of 4 workloads")
		p.Await(".grid tbody a", "^"+want+"$")
	}
}

func (p screenTest) marksASilentMember() {
	p.visit("view=types")
	p.Await(".presence", `^Present\nPresent, last known\nPresent\n`)
	p.AwaitSeen(".presence [data-state=Unknown]", `^Present, last known$`)
	p.Screenshot("types")
	p.visit("workload=shop/deployment.apps/search")
	p.Await("#panel .copies [data-key=north]", `^north Unknown for 4m 2 2 \?/2 2 \? 3 .*Last seen 4m ago, with 2 of 2 ready`)
}

func (p screenTest) leadsFromACellToTheLog() {
	p.visit("")
	p.Await(cartRow+"[data-cluster=west]", "^west: Degraded")
	p.Click(cartRow + "[data-cluster=west]")
	p.AwaitSeen("#panel .pods li", `^cart-west CrashLoopBackOff · 0/1 ready · 5 restarts`)
	p.Await("#panel .copy", `Events BackOff pod/cart-west restarting `+regexp.QuoteMeta(markup))
	p.Await(`#panel [data-key=History] li`, `^Degraded in west · CrashLoopBackOff .* 12m ago generation 3 5f2c9a1b\nHealthy in east, west`)
	p.Await(`#panel [data-key=Source]`, `Placement selects every cluster with the labels tier=shop`)
	p.Click("#panel .log-link")
	p.AwaitSeen("#panel .log pre span", `^cart-west run= `+regexp.QuoteMeta(markup)+`$`)
	p.Screenshot("log")
	if images := p.Eval("document.querySelectorAll('#body img').length"); images != "0" {
		p.t.Errorf("a log or an event became %s images", images)
	}
	p.Eval("document.getElementById('panel').scrollTop = 0")
	p.Screenshot("panel")
}

func (p screenTest) worksByKeyboard() {
	p.visit("view=types")
	p.Await(".presence", "Present")
	p.Press("/cart" + browser.Down + browser.Enter)
	p.Await("#panel .pods li", `^cart-west`)
	p.TabTo(`#panel .copies [data-key=east] a`)
	p.Press(browser.Enter)
	p.Await("#panel .pods li", `^cart-east`)
	p.Press("l")
	p.Await("#panel .log pre", `^cart-east run= `)
	p.TabTo(`#panel a[href*="run=latest"]`)
	p.Press(browser.Enter)
	p.Await("#panel .log pre", `^cart-east run=latest`)
	p.Await(":focus", "^Latest run$")
	p.Press(browser.Escape)
	p.AwaitSeen(":focus", "^cart$")

	p.TabTo("select[name=cluster]")
	p.Press("w")
	p.Await(cartRow+".cell", `^west: Degraded[^\n]*$`)
	p.TabTo(`nav a[href*="view=clusters"]`)
	p.Press(browser.Enter + browser.End + browser.Enter)
	p.AwaitSeen("#panel h2", "^west$")
}

func (p screenTest) groupsByApplication() {
	p.visit("")
	p.Await(".grid tbody a", "^cart\nsearch\n")
	p.Click(".sort-toggle")
	p.Await(".grid tbody a", "^search\ncart\n")
	p.Press("a")
	p.Await(".grid tbody th", `^store shop · Helm · 2 objects\ncart .*\n\S+blue .*\nIn no application 2 objects\nsearch `)
	p.AwaitSeen(`.group .state`, `^Degraded CrashLoopBackOff`)
	p.Screenshot("applications")
	p.Press("/store")
	p.Await(".grid tbody a", `^cart\n\S+blue$`)
}
