// An executor's Rust processes: one for each task that runs at once, kept for the tasks that follow.
package org.apache.spark.sparkrs

import java.io.{BufferedReader, IOException, InputStreamReader}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.concurrent.TimeUnit.SECONDS

import scala.collection.mutable

import org.apache.spark.{SparkEnv, SparkFiles, TaskContext}
import org.apache.spark.util.Utils

/**
 * The binary that workers run. `environment` holds credentials, so this is no case class, whose
 * `toString` would show its fields.
 */
final class Program(val path: String, val shipped: Boolean, val build: String, val environment: Array[Byte])
    extends Serializable

/** A task's failure. `error` is the Rust error, or empty if the process gave none. */
final class WorkerFailure(
    message: String,
    val error: Array[Byte],
    val mayPass: Boolean,
    val partition: Int,
    val attempts: Int
) extends RuntimeException(message, null, false, false)

final class Worker private (process: Process) {
  val pipe = new Pipe(process.getInputStream, process.getOutputStream)

  /** The stage and the broadcasts that the process holds. */
  var stage: Long = -1
  val broadcasts = mutable.Set.empty[Long]

  private var user: Option[TaskContext] = None
  private var stopped = false
  private val lastLines = mutable.Queue.empty[String]

  // What closures print goes to the executor's log.
  private val printer = Daemon("worker-log") {
    val lines = new BufferedReader(new InputStreamReader(process.getErrorStream, UTF_8))
    try
      Iterator.continually(lines.readLine()).takeWhile(_ != null).foreach { line =>
        System.err.println(line)
        lastLines.synchronized {
          lastLines += line.take(500)
          if (lastLines.size > 5) lastLines.dequeue()
        }
      }
    catch { case _: IOException => }
  }

  // A thread that waits on a pipe cannot be interrupted.
  Daemon("worker-watch") {
    while (process.isAlive) {
      Thread.sleep(100)
      synchronized(if (user.exists(_.isInterrupted())) hangUp())
    }
  }

  /** The process stops its task and exits when its input ends. */
  private def hangUp(): Unit = synchronized {
    stopped = true
    try process.getOutputStream.close()
    catch { case _: IOException => }
  }

  private def stop(): Unit = {
    hangUp()
    if (!process.waitFor(2, SECONDS)) process.destroyForcibly().waitFor()
  }

  /** Lets another task use the process. The conversation must be at its end. */
  def release(): Unit = synchronized {
    user = None
    if (!stopped) Worker.idle.synchronized(Worker.idle += this)
  }

  /** Ends the process, and says how it ended. */
  def obituary(): String = {
    stop()
    printer.join(1000)
    val status = process.exitValue()
    val how = if (status > 128) s"was ended by signal ${status - 128}" else s"exited with status $status"
    val hint = if (status == 137) ", as when it runs out of memory" else ""
    how + hint + lastLines.synchronized(lastLines.map("\n  " + _).mkString)
  }

  private def isAlive: Boolean = process.isAlive

  /** The build that the process announces, unless it is no worker. */
  private def announced(): Option[String] = {
    val deadline = System.nanoTime() + SECONDS.toNanos(30)
    while (process.getInputStream.available() == 0 && isAlive && System.nanoTime() < deadline) Thread.sleep(2)
    try if (process.getInputStream.available() > 0 && pipe.tag() == Tag.Hello) Some(pipe.text()) else None
    catch { case _: IOException => None }
  }
}

object Worker {
  private val idle = mutable.Buffer.empty[Worker]

  /** A process for the task, which is stopped at the task's end unless it was released. */
  def take(program: Program, stage: Long, context: TaskContext): Worker = {
    val waiting = idle.synchronized {
      idle --= idle.filterNot(_.isAlive)
      if (idle.isEmpty) None else Some(idle.remove(idle.indexWhere(_.stage == stage).max(0)))
    }
    val worker = waiting.getOrElse(start(program))
    worker.synchronized { worker.user = Some(context) }
    context.addTaskCompletionListener[Unit] { _ =>
      if (worker.synchronized(worker.user.exists(_ eq context))) worker.stop()
    }
    worker
  }

  private def start(program: Program): Worker = {
    val env = SparkEnv.get
    val host = env.blockManager.blockManagerId.host
    val path = if (program.shipped) SparkFiles.get(program.path) else program.path
    def refuse(message: String): Nothing = throw new WorkerFailure(message, Array.empty, false, 0, 1)
    def cannotRun(why: String): Nothing = refuse(
      s"the program cannot run on the worker $host: $why\nBuild it for the workers' system and processor. " +
        "A static build needs none of their libraries: build with `RUSTFLAGS=\"-C target-feature=+crt-static\"` and `--target`"
    )

    val builder = new ProcessBuilder(path)
    builder.environment().put("SPARKRS_ROLE", "worker")
    val worker =
      try new Worker(builder.start())
      catch { case error: IOException => cannotRun(error.getMessage) }
    worker.announced() match {
      case Some(program.build) =>
        worker.pipe.send(Tag.Hello, program.environment, Utils.getLocalDir(env.conf), s"$host executor ${env.executorId}")
        worker
      case Some(_) =>
        worker.stop()
        refuse(
          s"$path on the worker $host is another build than the driver. " +
            "Install the driver's own binary there, or leave `spark.sparkrs.binary` unset so that it is shipped"
        )
      case None => cannotRun(s"$path ${worker.obituary()}")
    }
  }
}
