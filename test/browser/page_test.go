package browser

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var screenshots = flag.String("screenshots", "", "save a picture of each view, in light and in dark, in this `directory`")

func chromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal("Chromium is not on the PATH")
	}
	t.Skip("Chromium is not on the PATH")
	return ""
}

// page is a window of a new browser.
type page struct {
	t      *testing.T
	ctx    context.Context
	server string
}

func newPage(t *testing.T, server string) *page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	if os.Geteuid() == 0 { // Chromium does not start as root with it.
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	var watchers sync.WaitGroup
	t.Cleanup(func() {
		closeBrowser()
		stop()
		watchers.Wait()
	})
	p := &page{t, ctx, server}
	p.do(chromedp.EmulateViewport(1280, 800))

	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watchers.Go(func() {
		for m, err := range messages {
			if err == nil && m.Source != "network" && (m.IsException() || m.Type == chromedp.ConsoleError) { // A 404 is the page's to show.
				t.Errorf("the browser says %s (%s:%d)", m, m.URL, m.Line+1)
			}
		}
	})
	watchers.Go(func() {
		for sent, err := range requests {
			if err == nil && strings.HasPrefix(sent.DocumentURL, server) && !strings.HasPrefix(sent.Request.URL, server+"/") {
				t.Errorf("the page asked for %s", sent.Request.URL)
			}
		}
	})
	return p
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	must(p.t, chromedp.Do(p.ctx, steps...))
}

// await returns what a JavaScript function first gives that is not false or empty, while the page is not busy.
func await[T any](p *page, function string, args ...any) T {
	p.t.Helper()
	encoded, err := json.Marshal(append([]any{}, args...))
	must(p.t, err)
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(`(async () => {
		for (const deadline = Date.now() + 60000; Date.now() < deadline;) {
			await new Promise(requestAnimationFrame);
			const found = !document.querySelector("[aria-busy]") && (%s)(...%s);
			if (found) return found;
		}
		throw new Error("gave up at " + location.hash + ", which shows:\n" + document.body.innerText);
	})()`, function, encoded), chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("waiting for %s: %v", encoded, err)
	}
	return result
}

// open goes to an address as someone who was sent it would.
func (p *page) open(address string) *page {
	p.t.Helper()
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(p.server+"/"+address))
	return p
}

func (p *page) see(texts ...string) *page {
	p.t.Helper()
	await[bool](p, `(texts) => texts.every((text) => document.body.innerText.replace(/\s+/g, " ").includes(text))`, texts)
	return p
}

// lacks looks once, so it follows a see that shows that the view has come.
func (p *page) lacks(texts ...string) *page {
	p.t.Helper()
	shown := await[string](p, `() => document.body.innerText`)
	for _, text := range texts {
		if strings.Contains(shown, text) {
			p.t.Errorf("the page shows %q:\n%s", text, shown)
		}
	}
	return p
}

func (p *page) count(selector string) int {
	p.t.Helper()
	return await[[]int](p, `(selector) => [document.querySelectorAll(selector).length]`, selector)[0]
}

// click clicks the last control that has this label, or whose first line is this text.
func (p *page) click(name string) *page {
	p.t.Helper()
	at := await[[]float64](p, `(name) => {
		const controls = [...(document.querySelector("dialog") ?? document).querySelectorAll("a, button:enabled, label, summary")];
		const control = controls.findLast((e) => (e.ariaLabel ?? e.innerText.trim().split("\n")[0]) === name);
		control?.scrollIntoView({ block: "center" });
		const box = control?.getBoundingClientRect();
		return box && [box.x + box.width / 2, box.y + box.height / 2];
	}`, name)
	p.do(chromedp.MouseClickXY(at[0], at[1]))
	return p
}

func (p *page) press(keys string) *page {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
	return p
}

// search starts with the shortcut. A key that is sent as one event is not typed if the page takes it.
func (p *page) search(text string) *page {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	must(p.t, err)
	return p.press(text + kb.Enter).see("Results for “" + text + "”")
}

func (p *page) prefer(scheme string) {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	must(p.t, err)
}

// picture checks that the view fits its window, and saves it if asked to.
func (p *page) picture(name string) *page {
	p.t.Helper()
	if excess := await[[]int](p, `() => [document.documentElement.scrollWidth - innerWidth]`)[0]; excess > 0 {
		p.t.Errorf("%s is %d pixels too wide", name, excess)
	}
	if *screenshots == "" {
		return p
	}
	for _, scheme := range []string{"dark", "light"} {
		p.prefer(scheme)
		await[bool](p, `() => (scrollTo(0, 0), true)`)
		png, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		must(p.t, err)
		must(p.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), png, 0o666))
	}
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
