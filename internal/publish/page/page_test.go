package page

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/reports"
)

func TestThePage(t *testing.T) {
	browser, address := startBrowser(t), write(t, samplePage(t))
	for name, test := range map[string]func(reader){
		"leads with the answer":             leadsWithTheAnswer,
		"keeps its filters in the address":  keepsFilters,
		"finds any word":                    findsAnyWord,
		"copies the command by keyboard":    copiesTheCommand,
		"fits a phone":                      fitsAPhone,
		"opens with the field at fault":     opensWithTheField,
		"shares lanes with the control":     sharesLanes,
		"searches whole logs":               searchesLogs,
		"tells views and controls apart":    tellsViewsApart,
		"shows a command as no bug":         showsACommand,
		"has no serious fault in axe's eye": passesAxe,
	} {
		t.Run(name, func(t *testing.T) { test(read(t, browser, address)) })
	}
	t.Run("works by keyboard with many cells of markup", func(t *testing.T) { worksWithManyCells(read(t, browser, write(t, largePage(t)))) })
	states := write(t, statesPage(t))
	for name, test := range stateTests() {
		t.Run(name, func(t *testing.T) { test(read(t, browser, states)) })
	}
	t.Run("shows released results", func(t *testing.T) { showsReleasedResults(read(t, browser, write(t, releasedPage(t)))) })
}

func leadsWithTheAnswer(r reader) {
	r.open("")
	r.says("#legend", "reproduced the bug was seen")
	r.says("#matrix h2", "An operator fights a sidecar")
	r.says(`a[href="https://github.com/example/widgets/issues/7"]`, "example/widgets#7")
	r.expect(`!all("a").some(a => a.protocol === "javascript:") && !text("main").includes("(pass")`)
	for _, line := range (reports.Results{Cells: sampleCells()}).Answers()[0].Lines {
		r.says(".answer div", line.Label+" "+line.Text)
	}
	r.says(".answer div", "First version without it widget-operator 1.2.0")
	r.expect(`text("a.unexpected") === "○ absent (FAIL: fixed)"`)
}

func keepsFilters(r reader) {
	const filtered = `text("#shown") === "1 of 9 results" && all("#q")[0].value === "classic" && all("#outcome")[0].value === "reproduced"`
	r.open("")
	r.MustElement("#q").MustInput("classic")
	r.MustElement("#outcome").MustSelect("reproduced")
	r.expect(`location.hash === "#?q=classic&outcome=reproduced"`)
	r.MustElement("#matrix a.badge").MustClick()
	r.says(".verdict", "reproduced")
	r.MustReload().MustWaitLoad()
	r.says(".verdict", "reproduced")
	r.MustElement("nav a").MustClick()
	r.expect(filtered)
	r.MustNavigate("about:blank").MustWaitLoad()
	r.MustNavigateBack()
	r.expect(filtered)
}

func findsAnyWord(r reader) {
	for word, want := range map[string]string{"patched": "1 of 9", "healthy": "2 of 9", "sidecar": "8 of 9", "workaround": "1 of 9", "nonsense": "0 of 9"} {
		r.open("#?q=" + word)
		r.says("#shown", want)
	}
}

func copiesTheCommand(r reader) {
	r.open("#looping")
	r.MustEval(`() => { navigator.clipboard.writeText = async text => { window.copied = text } }`)
	for tabs := 0; !r.MustEval(`() => document.activeElement.id === "rerun"`).Bool(); tabs++ {
		if tabs == 30 {
			r.t.Fatal("Tab does not reach the command")
		}
		r.Keyboard.MustType(input.Tab)
	}
	r.Keyboard.MustType(input.Tab, input.Enter)
	r.says("#copied", "Copied.")
	r.expect(`window.copied === given[0]`, Rerun(sampleCells()[2], ""))
}

func fitsAPhone(r reader) {
	r.resize(390)
	for _, view := range []string{"", "#looping"} {
		r.open(view)
		r.expect(`document.documentElement.scrollWidth <= 390 && all("main *").every(node => parseFloat(getComputedStyle(node).fontSize) >= 12)`)
		r.expect(`all("a.badge").length > 0 && all("a.badge").every(link => {
			link.scrollIntoView({block: "center"});
			const {left, right, top, height} = link.getBoundingClientRect();
			return right <= 390 && link.contains(document.elementFromPoint(left + 5, top + height / 2));
		})`)
	}
	r.expect(`all(".track").every(track => track.clientWidth > 140)`)
	r.MustElementR("summary", "event by event").MustClick()
	r.expect(`text("details th") === "seconds | object | what | who" && all(".plain th").every(column => column.getBoundingClientRect().right <= 390)`)
}

func opensWithTheField(r reader) {
	r.open("#looping")
	r.says(".facts dt", "What happened | Who did it | Field at fault")
	r.expect(`text(".path") === "spec.containers[name=proxy]" && all(".facts")[0].clientHeight < 400`)
	r.says(".facts dd > details > summary", "1 field changed by the webhook mesh | 20 fields changed by the API server")
	r.MustElement(".side summary").MustClick()
	r.expect(`all(".side pre")[0]?.textContent.split("flag").length === 901`)
	r.open("#reverted")
	r.says(".facts dt", "Who did it | Differences | Not the release")
}

func sharesLanes(r reader) {
	r.open("#looping")
	r.says(".objects tr", "pods/db-0 differs maker created ×24 no writes")
	r.expect(`all(".differs").length === 1`)
	r.says(".steps th", "apply widget.yaml | judging | saw recreated | saw healthy")
	r.says("#cell label", "Show 11 more objects")
	r.MustElement("#lanes").MustClick()
	r.MustReload().MustWaitLoad()
	r.expect(`all(".objects tr").filter(row => /^configmaps/.test(row.innerText) && row.querySelectorAll("i").length === 2).length === 20`)
}

func searchesLogs(r reader) {
	r.open("#looping")
	r.says("#found", "600 lines in widget.log")
	r.says("#lines div", "line 591 | after the verdict | line 592")
	r.MustElement("#lines button").MustClick()
	r.expect(`all(".line")[0].dataset.number === "1"`)
	r.MustElement("#find").MustInput("NEEDLE (e")
	r.MustReload().MustWaitLoad()
	r.says("#found", "1 matching line in 2 logs")
	r.expect(`text(".line") === "line 1 | line 2 | line 3 a needle (early) with hidden | line 4 | line 5" && text("mark") === "needle (e"`)
	r.expect(`scrollY > 0 && all("mark")[0].getBoundingClientRect().bottom < innerHeight`)
	r.open("#looping?log=etcd.log")
	r.says("#cell p", "only the last 1 line of 260. The rest is in cells/looping/logs/etcd.log")
}

func tellsViewsApart(r reader) {
	r.open("")
	r.says(".grid th", "control for classic, fix-reverted | control for opt-out")
	titles := map[string]bool{r.MustInfo().Title: true}
	for _, cell := range sampleCells() {
		r.open("#" + cell.ID)
		titles[r.MustEval(`() => document.title`).Str()] = true
	}
	if len(titles) != len(sampleCells())+1 {
		r.t.Errorf("some views share a title: %v", titles)
	}
	r.open("#calm-too")
	r.says(".facts div", "Control for opt-out ○ absent")
	r.says("#rerun", "cells/spared/scenario --variant=opt-out")
	r.open("#gone%E0%A4")
	r.says("#notice", "This run has no result called gone")
}

func showsACommand(r reader) {
	r.open("")
	r.says(".answer div", "Failed on kubernetes 1.32.3 with widget-operator 1.0.0")
	r.open("#tests")
	r.says("h1 code", "sh -c 'make e2e'")
	r.says(".facts pre", "FAIL TestOne")
	r.says("#rerun", "--backend=embedded -- sh -c 'make e2e'")
	r.expect(`!/bug|known/.test(text("#cell"))`)
}

func passesAxe(r reader) {
	path := os.Getenv("KUBEREPRO_TEST_AXE")
	if path == "" {
		r.t.Skip("it needs KUBEREPRO_TEST_AXE to name axe.min.js, from the npm package axe-core")
	}
	axe, err := os.ReadFile(path)
	if err != nil {
		r.t.Fatal(err)
	}
	const check = `async () => (await axe.run({resultTypes: ["violations"]})).violations.filter(v => ["serious", "critical"].includes(v.impact))
		.map(v => v.id + ": " + v.nodes.map(node => node.target + " " + node.failureSummary)).join("\n")`
	for _, view := range []string{"#gone", "#looping?find=line+59"} {
		r.open(view)
		r.MustEval("() => {" + string(axe) + "\n}")
		r.MustEval(`() => document.querySelector(".facts dd > details")?.setAttribute("open", "")`)
		for theme, paper := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(13, 17, 23)"} {
			r.theme(theme)
			r.expect(`getComputedStyle(document.body).backgroundColor === given[0]`, paper)
			for _, width := range []int{1280, 390} {
				r.resize(width)
				if faults := r.MustEval(check).Str(); faults != "" {
					r.t.Errorf("%s, %s, %d px:\n%s", view, theme, width, faults)
				}
			}
		}
	}
	r.MustEval(`() => { document.querySelector("#cell h1").style.color = "var(--panel)" }`)
	if faults := r.MustEval(check).Str(); !strings.Contains(faults, "color-contrast") {
		r.t.Errorf("axe missed a heading that cannot be read, and found %q", faults)
	}
}

func worksWithManyCells(r reader) {
	r.open("")
	r.expect(`document.querySelectorAll("#matrix a").length === 2000`)
	// The filter for the outcome is the second stop, and the one cell that it leaves is two further on.
	r.Keyboard.MustType(input.Tab, input.Tab, input.KeyR)
	r.says("#shown", "1 of 2000 results")
	r.Keyboard.MustType(input.Tab, input.Tab, input.Enter)
	r.expect(`document.activeElement.matches("#cell h1") && all(".objects .track").length === 2`)
	r.expect(`!document.querySelector("img") && text(".reason") === given[0] && text("h1") === given[0]`, markup)
	r.says("#cell td", "2026-01-02")
	r.Keyboard.MustType(input.Escape)
	r.expect(`document.activeElement.hash === "#cell.1234?outcome=reproduced"`)
}

// releasedPage has the results of a release, whose control had so many objects that some lanes were left out.
func releasedPage(t *testing.T) Page {
	const dir = "../../../suites/compat/testdata/7a132d9/run"
	results, err := reports.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	return pageOf(t, results.Cells, func(id string) *detail.Detail {
		found, err := detail.Read(filepath.Join(dir, "cells", id))
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(id, "control") {
			found.Lanes = slices.Repeat([]detail.Lane{laneOf("pods/other", 1)}, 14)
		}
		return found
	})
}

func showsReleasedResults(r reader) {
	r.open("")
	r.expect(`text("#matrix h2") !== "lost-data"`)
	r.says(".answer dt", "Has the bug")
	r.open("#lost-data.lost.d786f3e5b3")
	r.says(".objects td", "not recorded: see timeline.jsonl")
	r.says("#cell p", "The rest is in cells/lost-data.lost.d786f3e5b3/logs/")
	r.expect(`!/undefined|NaN|null|In the timeline/.test(text("#cell p, #cell dd, #cell td, #found"))`)
}

func TestALongLogIsCutOnlyAfterItIsRedacted(t *testing.T) {
	p := pageOf(t, nil, nil)
	const lines = 400_000
	writeLog(t, p, "a", "long.log", strings.Repeat(secret+"\n", lines))
	log, err := p.readLog(p.CellDir("a"), "long.log")
	if kept := strings.Count(log.Text, "hidden\n"); err != nil || kept*len("hidden\n") != len(log.Text) || log.Skipped == 0 || log.Skipped+kept != lines {
		t.Errorf("%d lines were skipped and %d kept, from %.20q: %v", log.Skipped, kept, log.Text, err)
	}
}
